module "grace" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-user"
  version = "5.60.0"

  name                    = "grace"
  pgp_key                 = "keybase:grace"
  password_reset_required = false
}

output "grace" {
  value = {
    iam_user_login_profile_key_fingerprint        = module.grace.iam_user_login_profile_key_fingerprint
    iam_user_login_profile_encrypted_password     = module.grace.iam_user_login_profile_encrypted_password
    iam_access_key_key_fingerprint                = module.grace.iam_access_key_key_fingerprint
    iam_access_key_encrypted_secret               = module.grace.iam_access_key_encrypted_secret
    iam_access_key_encrypted_ses_smtp_password_v4 = module.grace.iam_access_key_encrypted_ses_smtp_password_v4
    iam_user_ssh_key_ssh_public_key_id            = module.grace.iam_user_ssh_key_ssh_public_key_id
    iam_user_ssh_key_fingerprint                  = module.grace.iam_user_ssh_key_fingerprint
    keybase_password_pgp_message                  = module.grace.keybase_password_pgp_message
    keybase_secret_key_decrypt_command            = module.grace.keybase_secret_key_decrypt_command
    keybase_secret_key_pgp_message                = module.grace.keybase_secret_key_pgp_message
    keybase_ses_smtp_password_v4_decrypt_command  = module.grace.keybase_ses_smtp_password_v4_decrypt_command
    keybase_ses_smtp_password_v4_pgp_message      = module.grace.keybase_ses_smtp_password_v4_pgp_message
  }
  sensitive = true
}

module "interns" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-group-with-policies"
  version = "5.60.0"

  name                                   = "interns"
  iam_self_management_policy_name_prefix = "Interns"
}
