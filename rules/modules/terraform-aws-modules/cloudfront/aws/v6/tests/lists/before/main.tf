module "cdn" {
  source  = "terraform-aws-modules/cloudfront/aws"
  version = "5.2.0"

  origin = [
    { origin_id = "main", domain_name = "main.s3.eu-west-1.amazonaws.com" },
    { origin_id = "spare", domain_name = "spare.s3.eu-west-1.amazonaws.com" },
  ]

  origin_group = [{
    origin_id                  = "both"
    failover_status_codes      = [500]
    primary_member_origin_id   = "main"
    secondary_member_origin_id = "spare"
  }]

  default_cache_behavior = { target_origin_id = "both", viewer_protocol_policy = "https-only" }
}
