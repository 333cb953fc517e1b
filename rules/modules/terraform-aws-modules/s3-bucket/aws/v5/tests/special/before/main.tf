module "firewall_logs" {
  source  = "terraform-aws-modules/s3-bucket/aws"
  version = "4.11.0"

  bucket                         = "aws-waf-logs-shop"
  attach_waf_log_delivery_policy = true
}

module "cache" {
  source  = "terraform-aws-modules/s3-bucket/aws"
  version = "4.11.0"

  bucket               = "cache"
  is_directory_bucket  = true
  availability_zone_id = "use1-az4"
  tags                 = { Team = "shop" }
}
