module "all" {
  source  = "terraform-aws-modules/lambda/aws//wrappers"
  version = "6.8.0"

  items = { shop = {} }
}
