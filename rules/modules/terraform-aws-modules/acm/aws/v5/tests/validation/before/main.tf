module "by_dns" {
  source  = "terraform-aws-modules/acm/aws"
  version = "4.5.0"

  domain_name = "shop.test"
  zone_id     = "Z0123456789"
}

module "private" {
  source  = "terraform-aws-modules/acm/aws"
  version = "4.5.0"

  domain_name       = "internal.shop.test"
  validation_method = "NONE"
}
