module "firewall_logs" {
  source  = "terraform-aws-modules/s3-bucket/aws"
  version = "5.15.4"

  bucket                           = "aws-waf-logs-shop"
  attach_waf_log_delivery_policy   = true
  skip_destroy_public_access_block = false
}

module "cache" {
  source  = "terraform-aws-modules/s3-bucket/aws"
  version = "5.15.4"

  bucket                           = "cache"
  is_directory_bucket              = true
  availability_zone_id             = "use1-az4"
  skip_destroy_public_access_block = false
  tags                             = { Team = "shop" }
}
