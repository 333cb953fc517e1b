module "cdn" {
  source  = "terraform-aws-modules/cloudfront/aws"
  version = "6.6.0"

  origin = {
    "0" = { origin_id = "main", domain_name = "main.s3.eu-west-1.amazonaws.com" }
    "1" = { origin_id = "spare", domain_name = "spare.s3.eu-west-1.amazonaws.com" }
  }

  origin_group = {
    "0" = {
      origin_id         = "both"
      failover_criteria = { status_codes = [500] }
      member            = [{ origin_id = "main" }, { origin_id = "spare" }]
    }
  }

  default_cache_behavior = { target_origin_id = "both", viewer_protocol_policy = "https-only", compress = false }
  origin_access_control  = {}
  is_ipv6_enabled        = false
  viewer_certificate     = { cloudfront_default_certificate = true, minimum_protocol_version = "TLSv1" }
}
