module "all" {
  source  = "terraform-aws-modules/alb/aws//wrappers"
  version = "9.17.0"

  items = { shop = { name = "shop" } }
}
