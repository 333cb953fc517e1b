module "all" {
  source  = "terraform-aws-modules/iam/aws//wrappers/iam-user"
  version = "5.60.0"

  items = { shop = {} }
}
