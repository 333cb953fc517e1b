variable "create" {
  type    = bool
  default = true
}

variable "name" {
  type    = string
  default = null
}

variable "prefix" {
  type    = string
  default = null
}

variable "mfa" {
  type    = bool
  default = true
}

variable "admin" {
  type    = bool
  default = false
}

variable "external_ids" {
  type    = list(string)
  default = []
}

variable "policy_arns" {
  type    = list(string)
  default = []
}

variable "trusted" {
  type = list(string)
}

variable "teams" {
  type = map(bool)
}

variable "path" {
  type    = string
  default = "/"
}

module "role" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  create = var.create
  path   = var.path
  name   = can(regex("-$", var.prefix)) ? trimsuffix(var.prefix, "-") : var.name
  trust_policy_permissions = {
    TrustedPrincipals = {
      actions    = ["sts:AssumeRole", "sts:TagSession"]
      principals = [{ type = "AWS", identifiers = var.trusted }]
      condition = concat(
        var.mfa ? [
          { test = "Bool", variable = "aws:MultiFactorAuthPresent", values = ["true"] },
          { test = "NumericLessThan", variable = "aws:MultiFactorAuthAge", values = ["86400"] },
        ] : [],
        length(flatten([var.external_ids])) > 0 ? [
          { test = "StringEquals", variable = "sts:ExternalId", values = flatten([var.external_ids]) },
        ] : [],
      )
    }
  }
  policies        = merge({ for index, arn in var.policy_arns : "custom-${index}" => arn }, var.admin ? { admin = "arn:aws:iam::aws:policy/AdministratorAccess" } : {})
  use_name_prefix = can(regex("-$", var.prefix))
}

module "unused" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  name            = "unused"
  create          = false
  use_name_prefix = false
}

module "teams" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  for_each = var.teams

  create = each.value
  name   = each.key
  trust_policy_permissions = {
    TrustedPrincipals = {
      actions    = ["sts:AssumeRole", "sts:TagSession"]
      principals = [{ type = "AWS", identifiers = var.trusted }]
      condition = [
        { test = "Bool", variable = "aws:MultiFactorAuthPresent", values = ["true"] },
        { test = "NumericLessThan", variable = "aws:MultiFactorAuthAge", values = ["86400"] },
      ]
    }
  }
  use_name_prefix = false
}

output "role" {
  value = {
    iam_role_arn      = module.role.arn
    iam_role_path     = coalesce(var.path, "/")
    role_requires_mfa = coalesce(var.mfa, true)
  }
}

output "teams" {
  value = { for name, team in module.teams : name => team.arn }
}
