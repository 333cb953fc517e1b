module "all" {
  source  = "terraform-aws-modules/lambda/aws//wrappers"
  version = "5.3.0"

  items = { shop = {} }
}
