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
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-role"
  version = "5.60.0"

  create_role             = var.create
  role_name               = var.name
  role_path               = var.path
  role_name_prefix        = var.prefix
  role_requires_mfa       = var.mfa
  role_sts_externalid     = var.external_ids
  trusted_role_arns       = var.trusted
  custom_role_policy_arns = var.policy_arns
  attach_admin_policy     = var.admin
}

module "unused" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-role"
  version = "5.60.0"

  role_name = "unused"
}

module "teams" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-role"
  version = "5.60.0"

  for_each = var.teams

  create_role       = each.value
  role_name         = each.key
  trusted_role_arns = var.trusted
}

output "role" {
  value = {
    iam_role_arn      = module.role.iam_role_arn
    iam_role_path     = module.role.iam_role_path
    role_requires_mfa = module.role.role_requires_mfa
  }
}

output "teams" {
  value = { for name, team in module.teams : name => team.iam_role_arn }
}
