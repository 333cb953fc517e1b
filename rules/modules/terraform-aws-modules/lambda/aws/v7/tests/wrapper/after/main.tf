module "all" {
  source  = "terraform-aws-modules/lambda/aws//wrappers"
  version = "7.21.1"

  items = { shop = {} }
}
