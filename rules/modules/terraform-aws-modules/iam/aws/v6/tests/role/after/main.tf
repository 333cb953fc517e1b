resource "aws_iam_policy" "read" {
  name   = "read"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
}

module "deploy" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  create               = true
  name                 = "deploy" # the pipelines know it by this name
  path                 = "/ci/"
  description          = "Deploys the shop"
  permissions_boundary = aws_iam_policy.read.arn

  trust_policy_permissions = {
    TrustedPrincipals = {
      actions    = ["sts:AssumeRole", "sts:TagSession"]
      principals = [{ type = "AWS", identifiers = ["arn:aws:iam::210987654321:root"] }]
      condition = [
        { test = "StringEquals", variable = "sts:ExternalId", values = ["pipelines"] },
      ]
    }
  }

  policies        = { custom-0 = aws_iam_policy.read.arn }
  use_name_prefix = false
}

module "operator" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  create                  = true
  create_instance_profile = true
  name                    = "operator"

  trust_policy_permissions = {
    ExplicitSelfRoleAssumption = {
      actions    = ["sts:AssumeRole"]
      principals = [{ type = "AWS", identifiers = ["*"] }]
      condition = [{
        test     = "ArnLike"
        variable = "aws:PrincipalArn"
        values   = ["arn:${data.aws_partition.current.partition}:iam::${data.aws_caller_identity.current.account_id}:role/operator"]
      }]
    }
    TrustedPrincipals = {
      actions = ["sts:AssumeRole", "sts:SetSourceIdentity"]
      principals = [
        { type = "AWS", identifiers = ["arn:aws:iam::123456789012:root"] },
        { type = "Service", identifiers = ["ec2.amazonaws.com"] },
      ]
      condition = [
        { test = "Bool", variable = "aws:MultiFactorAuthPresent", values = ["true"] },
        { test = "NumericLessThan", variable = "aws:MultiFactorAuthAge", values = ["3600"] },
        { test = "StringEquals", variable = "sts:RoleSessionName", values = ["$${aws:username}"] },
        { test = "StringEquals", variable = "aws:PrincipalOrgID", values = ["o-shop"] },
      ]
    }
  }

  policies = {
    admin     = "arn:aws:iam::aws:policy/AdministratorAccess"
    poweruser = "arn:aws:iam::aws:policy/PowerUserAccess"
    readonly  = aws_iam_policy.read.arn
  }
  use_name_prefix = false
}

data "aws_partition" "current" {}

data "aws_caller_identity" "current" {}

module "partner" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  create = true
  name   = "partner"

  trust_policy_permissions = {
    for index, statement in flatten([jsondecode(data.aws_iam_policy_document.partner.json).Statement]) : coalesce(lookup(statement, "Sid", ""), "Statement${index}") => {
      effect      = statement.Effect
      actions     = try(flatten([statement.Action]), null)
      not_actions = try(flatten([statement.NotAction]), null)
      principals  = [for type, identifiers in statement.Principal : { type = type, identifiers = flatten([identifiers]) }]
      condition = flatten([
        for test, pairs in lookup(statement, "Condition", {}) : [
          for variable, values in pairs : { test = test, variable = variable, values = flatten([values]) }
        ]
      ])
    }
  }
  use_name_prefix = true
}

data "aws_iam_policy_document" "partner" {
  statement {
    actions = ["sts:AssumeRole"]

    principals {
      type        = "AWS"
      identifiers = ["arn:aws:iam::210987654321:root"]
    }

    condition {
      test     = "StringEquals"
      variable = "sts:ExternalId"
      values   = ["partner"]
    }
  }
}

module "worker" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  create = true
  trust_policy_permissions = {
    TrustedPrincipals = {
      actions    = ["sts:AssumeRole", "sts:TagSession"]
      principals = [{ type = "Service", identifiers = ["ecs-tasks.amazonaws.com"] }]
      condition  = []
    }
  }
  use_name_prefix = false
}

output "deploy" {
  value = {
    iam_role_arn        = module.deploy.arn
    iam_role_name       = module.deploy.name
    iam_role_path       = "/ci/"
    iam_role_unique_id  = module.deploy.unique_id
    role_requires_mfa   = false
    role_sts_externalid = "pipelines"
  }
}

output "operator" {
  value = {
    iam_instance_profile_arn  = module.operator.instance_profile_arn
    iam_instance_profile_id   = module.operator.instance_profile_id
    iam_instance_profile_name = module.operator.instance_profile_name
    iam_instance_profile_path = "/"
  }
}
