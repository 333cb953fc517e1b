module "artifacts" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-policy"
  version = "5.60.0"

  create_policy = true
  name          = "artifacts"
  policy        = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
}

module "audit" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-read-only-policy"
  version = "5.60.0"

  name                   = "audit"
  allowed_services       = ["ec2", "s3"]
  additional_policy_json = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Deny", Action = "s3:GetObject", Resource = "*" }] })
}

module "metrics" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-read-only-policy"
  version = "5.60.0"

  name_prefix                = "metrics-"
  description                = "Reads metrics"
  allowed_services           = ["cloudwatch"]
  allow_web_console_services = false
}

module "account" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-account"
  version = "5.60.0"

  account_alias       = "shop"
  get_caller_identity = true
}

output "artifacts" {
  value = {
    arn         = module.artifacts.arn
    description = module.artifacts.description
    path        = module.artifacts.path
  }
}

output "account" {
  value = {
    caller_identity_account_id = module.account.caller_identity_account_id
    caller_identity_arn        = module.account.caller_identity_arn
    caller_identity_user_id    = module.account.caller_identity_user_id
  }
}
