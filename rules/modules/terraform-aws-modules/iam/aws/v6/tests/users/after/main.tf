resource "aws_iam_policy" "billing" {
  name   = "billing"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ce:Get*", Resource = "*" }] })
}

module "ada" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-user"
  version = "6.5.0"

  create   = true
  name     = "ada"
  policies = { "0" = aws_iam_policy.billing.arn }

  create_login_profile = true
  create_access_key    = true
  access_key_status    = "Active"
  create_ssh_key       = false
}

module "finance" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-group"
  version = "6.5.0"

  create      = true
  name        = "finance"
  path        = "/teams/"
  users       = [module.ada.name]
  policies    = { custom-0 = aws_iam_policy.billing.arn }
  policy_name = "IAMSelfManagement"
  policy_path = "/"
}

module "support" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-group"
  version = "6.5.0"

  name                               = "support"
  users_account_id                   = "123456789012"
  enable_self_management_permissions = true
  policy_name                        = "Support"
}

module "production" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-group"
  version = "6.5.0"

  name                               = "production"
  permissions                        = { AssumeRole = { actions = ["sts:AssumeRole"], resources = ["arn:aws:iam::210987654321:role/operator"] } }
  policy_name                        = "production-roles"
  users                              = [module.ada.name]
  enable_self_management_permissions = false
  policy_use_name_prefix             = false
  policy_description                 = "Allows to assume role in another AWS account"
}

output "ada" {
  value = {
    iam_user_arn                        = module.ada.arn
    iam_user_unique_id                  = module.ada.unique_id
    iam_user_login_profile_password     = module.ada.login_profile_password
    iam_access_key_id                   = module.ada.access_key_id
    iam_access_key_secret               = module.ada.access_key_secret
    iam_access_key_status               = module.ada.access_key_status
    iam_access_key_ses_smtp_password_v4 = module.ada.access_key_ses_smtp_password_v4
    pgp_key                             = ""
    policy_arns                         = [aws_iam_policy.billing.arn]
    keybase_password_decrypt_command    = length(compact([module.ada.login_profile_encrypted_password])) == 0 ? null : "echo \"${module.ada.login_profile_encrypted_password}\" | base64 --decode | keybase pgp decrypt\n"
  }
  sensitive = true
}

output "finance" {
  value = {
    aws_account_id = split(":", module.finance.arn)[4]
    group_arn      = module.finance.arn
    group_name     = module.finance.name
    group_users    = module.finance.users
  }
}

output "production" {
  value = {
    assumable_roles = ["arn:aws:iam::210987654321:role/operator"]
    group_arn       = module.production.arn
    group_name      = module.production.name
    group_users     = module.production.users
    policy_arn      = module.production.policy_arn
  }
}
