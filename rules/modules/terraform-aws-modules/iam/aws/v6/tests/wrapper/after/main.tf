module "all" {
  source  = "terraform-aws-modules/iam/aws//wrappers/iam-user"
  version = "6.5.0"

  items = { shop = {} }
}
