module "policy" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-policy"
  version = "6.5.0"

  create      = false
  description = "IAM Policy"
}

module "document" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-read-only-policy"
  version = "6.5.0"

  create_policy    = false
  allowed_services = ["s3"]
  description      = "IAM Policy"
  use_name_prefix  = false
}

module "user" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-user"
  version = "6.5.0"

  create = false
  name   = "nobody"
}
