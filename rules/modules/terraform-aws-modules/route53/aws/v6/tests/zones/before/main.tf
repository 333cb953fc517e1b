resource "aws_vpc" "main" {
  cidr_block = "10.9.0.0/16"
}

module "zones" {
  source  = "terraform-aws-modules/route53/aws//modules/zones"
  version = "5.0.0"

  zones = {
    "shop.test" = { comment = "The shop", tags = { Audience = "customers" } }
    internal    = { domain_name = "internal.test", vpc = [{ vpc_id = aws_vpc.main.id }] }
  }

  tags = { Team = "platform" }
}

module "records" {
  source  = "terraform-aws-modules/route53/aws//modules/records"
  version = "5.0.0"

  zone_name = module.zones.route53_zone_name["shop.test"]

  records = [
    { name = "", type = "A", ttl = 300, records = ["192.0.2.10"] },
    # The old name still gets traffic.
    { name = "www", type = "A", alias = { name = "shop.test" } },
    { key = "mail", name = "mail.shop.test", full_name_override = true, type = "A", ttl = 300, records = ["192.0.2.25"] },
    { name = "api", type = "A", ttl = 60, records = ["192.0.2.30"], set_identifier = "blue", weighted_routing_policy = { weight = 90 } },
  ]

  depends_on = [module.zones]
}

module "internal_records" {
  source  = "terraform-aws-modules/route53/aws//modules/records"
  version = "5.0.0"

  zone_id = module.zones.route53_zone_zone_id["internal"]
  records = [{ name = "db", type = "CNAME", ttl = 60, records = ["db.example.test"] }]
}

output "zones" {
  value = {
    route53_zone_zone_id      = module.zones.route53_zone_zone_id
    route53_zone_zone_arn     = module.zones.route53_zone_zone_arn
    route53_zone_name_servers = module.zones.route53_zone_name_servers
    primary_name_server       = module.zones.primary_name_server
    route53_static_zone_name  = module.zones.route53_static_zone_name
  }
}

output "hosts" {
  value = [module.records.route53_record_fqdn["www A"], module.records.route53_record_name]
}
