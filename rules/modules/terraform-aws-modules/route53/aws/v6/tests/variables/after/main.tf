variable "create" {
  type    = bool
  default = true
}

variable "zones" {
  type    = any
  default = {}
}

variable "records" {
  type    = any
  default = []
}

module "zones" {
  source  = "terraform-aws-modules/route53/aws"
  version = "6.4.0"

  for_each = { for key, zone in var.zones : key => zone if var.create }

  name              = lookup(each.value, "domain_name", each.key)
  comment           = lookup(each.value, "comment", null)
  force_destroy     = lookup(each.value, "force_destroy", false)
  delegation_set_id = lookup(each.value, "delegation_set_id", null)
  vpc               = length(lookup(each.value, "vpc", [])) > 0 ? { for index, network in flatten([each.value.vpc]) : index => network } : null
  tags              = lookup(each.value, "tags", {})
  timeouts          = lookup(each.value, "timeouts", null)
}

module "records" {
  source  = "terraform-aws-modules/route53/aws"
  version = "6.4.0"

  name = "shop.test"
  records = {
    for record in concat(var.records == null ? null : [for entry in var.records : merge({ for key, value in entry : key => value if !contains([
      "alias",
      "failover_routing_policy",
      "geolocation_routing_policy",
      "geoproximity_routing_policy",
      "latency_routing_policy",
      "weighted_routing_policy",
      ], key) }, { for key2, value2 in {
      alias                      = try(entry.alias, null) == null ? null : (length(entry.alias) > 0 ? (can(entry.alias.zone_id) ? entry.alias : merge(entry.alias, { zone_id = "self" })) : null)
      failover_routing_policy    = try(entry.failover_routing_policy, null) == null ? null : (length(entry.failover_routing_policy) > 0 ? entry.failover_routing_policy : null)
      geolocation_routing_policy = try(entry.geolocation_routing_policy, null) == null ? null : (length(entry.geolocation_routing_policy) > 0 ? entry.geolocation_routing_policy : null)
      geoproximity_routing_policy = try(entry.geoproximity_routing_policy, null) == null ? null : (length(entry.geoproximity_routing_policy) > 0 ? (entry.geoproximity_routing_policy == null ? null : merge({ for key, value in entry.geoproximity_routing_policy : key => value if !contains(["coordinates"], key) }, { for key, value in {
        coordinates = try(entry.geoproximity_routing_policy.coordinates, null) == null ? null : [entry.geoproximity_routing_policy.coordinates]
      } : key => value if value != null })) : null)
      latency_routing_policy  = try(entry.latency_routing_policy, null) == null ? null : (length(entry.latency_routing_policy) > 0 ? entry.latency_routing_policy : null)
      weighted_routing_policy = try(entry.weighted_routing_policy, null) == null ? null : (length(entry.weighted_routing_policy) > 0 ? entry.weighted_routing_policy : null)
    } : key2 => value2 if value2 != null })], [{ name = "old", type = "TXT", ttl = 60, records = ["kept"] }]) :
    try(record.key, can(record.set_identifier) ? join(" ", compact(["${record.name} ${record.type}", record.set_identifier])) : "${record.name} ${record.type}") => merge(
      record.name == "" ? { full_name = "shop.test" } : try(record.full_name_override, false) ? { full_name = record.name } : { name = record.name },
      { for key, value in record : key => value if !contains(["key", "name", "full_name_override"], key) },
    )
  }
  create_zone = false
}
