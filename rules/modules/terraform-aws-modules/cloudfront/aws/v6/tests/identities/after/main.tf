module "cdn" {
  source  = "terraform-aws-modules/cloudfront/aws"
  version = "6.6.0"

  create_origin_access_identity = true
  origin_access_identities      = { assets = "Reads the assets" }

  origin = {
    assets = {
      domain_name      = "assets.s3.eu-west-1.amazonaws.com"
      s3_origin_config = { origin_access_identity = "assets" }
    }
  }

  default_cache_behavior = { target_origin_id = "assets", viewer_protocol_policy = "https-only", compress = false }
  origin_access_control  = {}
  is_ipv6_enabled        = false
  viewer_certificate     = { cloudfront_default_certificate = true, minimum_protocol_version = "TLSv1" }
}

output "readers" {
  value = module.cdn.cloudfront_origin_access_identity_iam_arns
}

output "tags" {
  value = module.cdn.cloudfront_distribution_tags
}

output "identities" {
  value = [module.cdn.cloudfront_origin_access_identities, module.cdn.cloudfront_origin_access_identity_ids]
}
