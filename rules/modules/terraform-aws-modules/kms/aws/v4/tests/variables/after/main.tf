variable "statements" {
  type    = any
  default = []
}

variable "grants" {
  type    = any
  default = {}
}

module "key" {
  source  = "terraform-aws-modules/kms/aws"
  version = "4.2.0"

  key_statements = var.statements == null ? null : [for entry in var.statements : merge(entry, { condition = try(entry.condition, entry.conditions, null) })]
  grants = var.grants == null ? null : { for entry_key, entry in var.grants : entry_key => merge(entry, {
    constraints = try(entry.constraints, null) == null ? null : (length(entry.constraints) > 0 ? [entry.constraints] : null)
  }) }
}

module "imported" {
  source  = "terraform-aws-modules/kms/aws"
  version = "4.2.0"

  create_external = true
}
