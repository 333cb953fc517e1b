resource "aws_iam_policy" "billing" {
  name   = "billing"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "ce:Get*", Resource = "*" }] })
}

module "ada" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-user"
  version = "5.60.0"

  create_user = true
  name        = "ada"
  policy_arns = [aws_iam_policy.billing.arn]

  create_iam_user_login_profile = true
  create_iam_access_key         = true
  iam_access_key_status         = "Active"
  upload_iam_user_ssh_key       = false
}

module "finance" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-group-with-policies"
  version = "5.60.0"

  create_group             = true
  name                     = "finance"
  path                     = "/teams/"
  group_users              = [module.ada.iam_user_name]
  custom_group_policy_arns = [aws_iam_policy.billing.arn]
  custom_group_policies    = []
}

module "support" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-group-with-policies"
  version = "5.60.0"

  name                                   = "support"
  aws_account_id                         = "123456789012"
  attach_iam_self_management_policy      = true
  iam_self_management_policy_name_prefix = "Support-"
}

module "production" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-group-with-assumable-roles-policy"
  version = "5.60.0"

  name                               = "production"
  assumable_roles                    = ["arn:aws:iam::210987654321:role/operator"]
  assumable_roles_policy_name_suffix = "-roles"
  group_users                        = [module.ada.iam_user_name]
}

output "ada" {
  value = {
    iam_user_arn                        = module.ada.iam_user_arn
    iam_user_unique_id                  = module.ada.iam_user_unique_id
    iam_user_login_profile_password     = module.ada.iam_user_login_profile_password
    iam_access_key_id                   = module.ada.iam_access_key_id
    iam_access_key_secret               = module.ada.iam_access_key_secret
    iam_access_key_status               = module.ada.iam_access_key_status
    iam_access_key_ses_smtp_password_v4 = module.ada.iam_access_key_ses_smtp_password_v4
    pgp_key                             = module.ada.pgp_key
    policy_arns                         = module.ada.policy_arns
    keybase_password_decrypt_command    = module.ada.keybase_password_decrypt_command
  }
  sensitive = true
}

output "finance" {
  value = {
    aws_account_id = module.finance.aws_account_id
    group_arn      = module.finance.group_arn
    group_name     = module.finance.group_name
    group_users    = module.finance.group_users
  }
}

output "production" {
  value = {
    assumable_roles = module.production.assumable_roles
    group_arn       = module.production.group_arn
    group_name      = module.production.group_name
    group_users     = module.production.group_users
    policy_arn      = module.production.policy_arn
  }
}
