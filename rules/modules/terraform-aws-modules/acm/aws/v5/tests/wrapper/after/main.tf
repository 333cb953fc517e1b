module "all" {
  source  = "terraform-aws-modules/acm/aws//wrappers"
  version = "5.2.0"

  items = { shop = {} }
}
