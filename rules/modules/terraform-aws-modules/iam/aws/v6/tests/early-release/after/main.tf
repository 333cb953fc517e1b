module "ci" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  create = true
  name   = "ci"
  trust_policy_permissions = {
    TrustedPrincipals = {
      actions    = ["sts:AssumeRole"]
      principals = [{ type = "AWS", identifiers = ["arn:aws:iam::210987654321:root"] }]
      condition = [
        { test = "Bool", variable = "aws:MultiFactorAuthPresent", values = ["true"] },
        { test = "NumericLessThan", variable = "aws:MultiFactorAuthAge", values = ["86400"] },
      ]
    }
  }
  use_name_prefix = false
}

module "custom" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  create = true
  name   = "custom"
  trust_policy_permissions = {
    for index, statement in flatten([jsondecode(file("trust.json")).Statement]) : coalesce(lookup(statement, "Sid", ""), "Statement${index}") => {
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
  use_name_prefix = false
}

module "oidc" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  create             = true
  name               = "oidc"
  oidc_provider_urls = ["oidc.shop.test"]
  use_name_prefix    = false
  enable_oidc        = true
}

module "saml" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  create            = true
  name              = "saml"
  saml_provider_ids = ["arn:aws:iam::123456789012:saml-provider/staff"]
  use_name_prefix   = false
  enable_saml       = true
}
