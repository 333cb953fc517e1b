module "grace" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-user"
  version = "6.5.0"

  name                    = "grace"
  pgp_key                 = "keybase:grace"
  password_reset_required = false
}

output "grace" {
  value = {
    iam_user_login_profile_key_fingerprint        = module.grace.login_profile_key_fingerprint
    iam_user_login_profile_encrypted_password     = module.grace.login_profile_encrypted_password
    iam_access_key_key_fingerprint                = module.grace.access_key_fingerprint
    iam_access_key_encrypted_secret               = module.grace.access_key_encrypted_secret
    iam_access_key_encrypted_ses_smtp_password_v4 = module.grace.access_key_encrypted_ses_smtp_password_v4
    iam_user_ssh_key_ssh_public_key_id            = module.grace.ssh_key_public_key_id
    iam_user_ssh_key_fingerprint                  = module.grace.ssh_key_fingerprint
    keybase_password_pgp_message                  = length(compact([module.grace.login_profile_encrypted_password])) == 0 ? null : "-----BEGIN PGP MESSAGE-----\nVersion: Keybase OpenPGP v2.0.76\nComment: https://keybase.io/crypto\n\n${module.grace.login_profile_encrypted_password}\n-----END PGP MESSAGE-----\n"
    keybase_secret_key_decrypt_command            = length(compact([module.grace.access_key_encrypted_secret])) == 0 ? null : "echo \"${module.grace.access_key_encrypted_secret}\" | base64 --decode | keybase pgp decrypt\n"
    keybase_secret_key_pgp_message                = length(compact([module.grace.access_key_encrypted_secret])) == 0 ? null : "-----BEGIN PGP MESSAGE-----\nVersion: Keybase OpenPGP v2.0.76\nComment: https://keybase.io/crypto\n\n${module.grace.access_key_encrypted_secret}\n-----END PGP MESSAGE-----\n"
    keybase_ses_smtp_password_v4_decrypt_command  = length(compact([module.grace.access_key_encrypted_ses_smtp_password_v4])) == 0 ? null : "echo \"${module.grace.access_key_encrypted_ses_smtp_password_v4}\" | base64 --decode | keybase pgp decrypt\n"
    keybase_ses_smtp_password_v4_pgp_message      = length(compact([module.grace.access_key_encrypted_ses_smtp_password_v4])) == 0 ? null : "-----BEGIN PGP MESSAGE-----\nVersion: Keybase OpenPGP v2.0.76\nComment: https://keybase.io/crypto\n\n${module.grace.access_key_encrypted_ses_smtp_password_v4}\n-----END PGP MESSAGE-----\n"
  }
  sensitive = true
}

module "interns" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-group"
  version = "6.5.0"

  name        = "interns"
  policy_name = "Interns"
}
