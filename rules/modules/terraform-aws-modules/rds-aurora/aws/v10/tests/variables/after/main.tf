module "shop" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "10.2.0"

  name                   = "shop"
  engine                 = "aurora-mysql"
  master_username        = "shop"
  cluster_instance_class = var.instance_class
  instances = var.instances == null ? null : { for entry_key, entry in var.instances : entry_key => merge(entry, {
    copy_tags_to_snapshot   = coalesce(try(entry.copy_tags_to_snapshot, null), false)
    publicly_accessible     = coalesce(try(entry.publicly_accessible, null), false)
    monitoring_interval     = coalesce(try(entry.monitoring_interval, null), 30)
    monitoring_role_arn     = coalesce(try(entry.monitoring_role_arn, null), "arn:aws:iam::123456789012:role/monitoring")
    db_parameter_group_name = coalesce(try(entry.db_parameter_group_name, null), "shared")
  }) }
  cluster_parameter_group_name = "shared"
  create_monitoring_role       = false
  monitoring_role_arn          = "arn:aws:iam::123456789012:role/monitoring"
  copy_tags_to_snapshot        = false
  preferred_backup_window      = "02:00-03:00"
  preferred_maintenance_window = "sun:05:00-sun:06:00"

  security_group_egress_rules  = {}
  security_group_ingress_rules = { for index, block in coalesce(var.subnets, []) : "subnets-${index}" => { cidr_ipv4 = block } }
}

module "billing" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "10.2.0"

  name            = "billing"
  engine          = "aurora-mysql"
  master_username = "billing"
  security_group_egress_rules = var.rules == null ? null : merge([
    for name, rule in { for entry_key, entry in var.rules : entry_key => merge({ for key, value in entry : key => value if !contains([
      "protocol",
      "ip_protocol",
      "source_security_group_id",
      "referenced_security_group_id",
      "self",
      ], key) }, { for key, value in {
      ip_protocol                  = try(entry.ip_protocol, null) != null ? entry.ip_protocol : (try(entry.protocol, null) == "all" ? "-1" : try(entry.protocol, null))
      referenced_security_group_id = try(entry.referenced_security_group_id, entry.source_security_group_id, null) != null ? try(entry.referenced_security_group_id, entry.source_security_group_id, null) : (try(entry.self, null) == null ? null : (entry.self ? "self" : null))
      } : key => value if value != null }) } : merge(
      { for index, block in coalesce(try(rule.cidr_blocks, null), []) : "${name}-${index}" => merge({ cidr_ipv4 = block }, { for key, value in rule : key => value if !contains(["type", "cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids"], key) }) },
      { for index, block in coalesce(try(rule.ipv6_cidr_blocks, null), []) : "${name}-ipv6-${index}" => merge({ cidr_ipv6 = block }, { for key, value in rule : key => value if !contains(["type", "cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids"], key) }) },
      { for index, id in coalesce(try(rule.prefix_list_ids, null), []) : "${name}-prefix-${index}" => merge({ prefix_list_id = id }, { for key, value in rule : key => value if !contains([
        "type",
        "cidr_blocks",
        "ipv6_cidr_blocks",
        "prefix_list_ids",
        "referenced_security_group_id",
      ], key) }) },
      { for key in [name] : key => { for key, value in rule : key => value if !contains(["type", "cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids"], key) } if contains(keys(rule), "referenced_security_group_id") },
    ) if try(rule.type, "ingress") == "egress"
  ]...)
  security_group_ingress_rules = var.rules == null ? null : merge([
    for name, rule in { for entry_key, entry in var.rules : entry_key => merge({ for key, value in entry : key => value if !contains([
      "protocol",
      "ip_protocol",
      "source_security_group_id",
      "referenced_security_group_id",
      "self",
      ], key) }, { for key, value in {
      ip_protocol                  = try(entry.ip_protocol, null) != null ? entry.ip_protocol : (try(entry.protocol, null) == "all" ? "-1" : try(entry.protocol, null))
      referenced_security_group_id = try(entry.referenced_security_group_id, entry.source_security_group_id, null) != null ? try(entry.referenced_security_group_id, entry.source_security_group_id, null) : (try(entry.self, null) == null ? null : (entry.self ? "self" : null))
      } : key => value if value != null }) } : merge(
      { for index, block in coalesce(try(rule.cidr_blocks, null), []) : "${name}-${index}" => merge({ cidr_ipv4 = block }, { for key, value in rule : key => value if !contains(["type", "cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids"], key) }) },
      { for index, block in coalesce(try(rule.ipv6_cidr_blocks, null), []) : "${name}-ipv6-${index}" => merge({ cidr_ipv6 = block }, { for key, value in rule : key => value if !contains(["type", "cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids"], key) }) },
      { for index, id in coalesce(try(rule.prefix_list_ids, null), []) : "${name}-prefix-${index}" => merge({ prefix_list_id = id }, { for key, value in rule : key => value if !contains([
        "type",
        "cidr_blocks",
        "ipv6_cidr_blocks",
        "prefix_list_ids",
        "referenced_security_group_id",
      ], key) }) },
      { for key in [name] : key => { for key, value in rule : key => value if !contains(["type", "cidr_blocks", "ipv6_cidr_blocks", "prefix_list_ids"], key) } if contains(keys(rule), "referenced_security_group_id") },
    ) if try(rule.type, "ingress") == "ingress"
  ]...)
  copy_tags_to_snapshot        = false
  preferred_backup_window      = "02:00-03:00"
  preferred_maintenance_window = "sun:05:00-sun:06:00"
}

variable "instance_class" {
  type    = string
  default = "db.r6g.large"
}

variable "instances" {
  type    = any
  default = { one = {}, two = { promotion_tier = 15 } }
}

variable "subnets" {
  type    = list(string)
  default = ["10.0.1.0/24", "10.0.2.0/24"]
}

variable "rules" {
  type = any
  default = {
    office = { cidr_blocks = ["10.1.0.0/24"] }
    peer   = { source_security_group_id = "sg-0123456789abcdef0" }
    out    = { type = "egress", from_port = 443, to_port = 443, prefix_list_ids = ["pl-12345678"] }
  }
}
