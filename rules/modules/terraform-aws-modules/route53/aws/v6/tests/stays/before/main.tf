module "no_zones" {
  source  = "terraform-aws-modules/route53/aws//modules/zones"
  version = "5.0.0"
}

module "no_records" {
  source  = "terraform-aws-modules/route53/aws//modules/records"
  version = "5.0.0"
}

module "outbound" {
  source  = "terraform-aws-modules/route53/aws//modules/resolver-endpoints"
  version = "5.0.0"

  name   = "outbound"
  vpc_id = "vpc-0123456789abcdef0"
}

module "rules" {
  source  = "terraform-aws-modules/route53/aws//modules/resolver-rule-associations"
  version = "5.0.0"

  vpc_id = "vpc-0123456789abcdef0"
}

module "shared" {
  source  = "terraform-aws-modules/route53/aws//modules/zone-cross-account-vpc-association"
  version = "5.0.0"

  zone_vpc_associations = {}
}
