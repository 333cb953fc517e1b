module "by_dns" {
  source  = "terraform-aws-modules/acm/aws"
  version = "5.2.0"

  domain_name       = "shop.test"
  zone_id           = "Z0123456789"
  validation_method = "DNS"
}

module "private" {
  source  = "terraform-aws-modules/acm/aws"
  version = "5.2.0"

  domain_name       = "internal.shop.test"
  validation_method = null
}
