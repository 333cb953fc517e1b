module "policy" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-policy"
  version = "5.60.0"

  create_policy = false
}

module "document" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-read-only-policy"
  version = "5.60.0"

  create_policy    = false
  allowed_services = ["s3"]
}

module "user" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-user"
  version = "5.60.0"

  create_user = false
  name        = "nobody"
}
