module "artifacts" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-policy"
  version = "6.5.0"

  create      = true
  name        = "artifacts"
  policy      = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
  description = "IAM Policy"
}

module "audit" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-read-only-policy"
  version = "6.5.0"

  name                           = "audit"
  allowed_services               = ["ec2", "s3"]
  source_inline_policy_documents = [jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Deny", Action = "s3:GetObject", Resource = "*" }] })]
  description                    = "IAM Policy"
  use_name_prefix                = false
}

module "metrics" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-read-only-policy"
  version = "6.5.0"

  name                       = "metrics"
  description                = "Reads metrics"
  allowed_services           = ["cloudwatch"]
  allow_web_console_services = false
  use_name_prefix            = true
}

module "account" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-account"
  version = "6.5.0"

  account_alias = "shop"
}

output "artifacts" {
  value = {
    arn         = module.artifacts.arn
    description = "IAM Policy"
    path        = "/"
  }
}

output "account" {
  value = {
    caller_identity_account_id = module.account.caller_identity_account_id
    caller_identity_arn        = module.account.caller_identity_arn
    caller_identity_user_id    = module.account.caller_identity_user_id
  }
}
