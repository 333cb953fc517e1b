variable "statements" {
  type    = any
  default = {}
}

module "topic" {
  source  = "terraform-aws-modules/sns/aws"
  version = "7.1.0"

  name                    = "topic"
  topic_policy_statements = var.statements == null ? null : { for entry_key, entry in var.statements : entry_key => merge(entry, { condition = try(entry.condition, entry.conditions, null) }) }
}
