resource "aws_vpc" "main" {
  cidr_block = "10.9.0.0/16"
}

module "zones" {
  source  = "terraform-aws-modules/route53/aws"
  version = "6.4.0"

  for_each = {
    "shop.test" = { comment = "The shop", tags = { Audience = "customers" } }
    internal    = { domain_name = "internal.test", vpc = [{ vpc_id = aws_vpc.main.id }] }
  }

  name              = lookup(each.value, "domain_name", each.key)
  comment           = lookup(each.value, "comment", null)
  force_destroy     = lookup(each.value, "force_destroy", false)
  delegation_set_id = lookup(each.value, "delegation_set_id", null)
  vpc               = length(lookup(each.value, "vpc", [])) > 0 ? { for index, network in flatten([each.value.vpc]) : index => network } : null
  timeouts          = lookup(each.value, "timeouts", null)

  tags = merge(lookup(each.value, "tags", {}), { Team = "platform" })
}

module "records" {
  source  = "terraform-aws-modules/route53/aws"
  version = "6.4.0"

  name        = module.zones["shop.test"].name
  create_zone = false

  records = {
    " A" = {
      full_name = module.zones["shop.test"].name
      type      = "A"
      ttl       = 300
      records   = ["192.0.2.10"]
    }
    # The old name still gets traffic.
    "www A" = { name = "www", type = "A", alias = { name = "shop.test", zone_id = "self" } }
    mail    = { full_name = "mail.shop.test", type = "A", ttl = 300, records = ["192.0.2.25"] }
    "api A blue" = {
      name                    = "api"
      type                    = "A"
      ttl                     = 60
      records                 = ["192.0.2.30"]
      set_identifier          = "blue"
      weighted_routing_policy = { weight = 90 }
    }
  }

  depends_on = [module.zones]
}

module "internal_records" {
  source  = "terraform-aws-modules/route53/aws"
  version = "6.4.0"

  records      = { "db CNAME" = { name = "db", type = "CNAME", ttl = 60, records = ["db.example.test"] } }
  create_zone  = false
  private_zone = data.aws_route53_zone.internal_records.private_zone
  name         = data.aws_route53_zone.internal_records.name
}

data "aws_route53_zone" "internal_records" {
  zone_id = module.zones["internal"].id
}

output "zones" {
  value = {
    route53_zone_zone_id      = { for key, zone in module.zones : key => zone.id }
    route53_zone_zone_arn     = { for key, zone in module.zones : key => zone.arn }
    route53_zone_name_servers = { for key, zone in module.zones : key => zone.name_servers }
    primary_name_server       = { for key, zone in module.zones : key => zone.primary_name_server }
    route53_static_zone_name  = { for key, zone in module.zones : key => zone.name }
  }
}

output "hosts" {
  value = [module.records.records["www A"].fqdn, { for key, record in module.records.records : key => record.name }]
}
