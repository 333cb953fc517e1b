module "all" {
  source  = "terraform-aws-modules/acm/aws//wrappers"
  version = "4.5.0"

  items = { shop = {} }
}
