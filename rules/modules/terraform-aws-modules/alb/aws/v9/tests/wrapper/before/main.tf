module "all" {
  source  = "terraform-aws-modules/alb/aws//wrappers"
  version = "8.7.0"

  items = { shop = { name = "shop" } }
}
