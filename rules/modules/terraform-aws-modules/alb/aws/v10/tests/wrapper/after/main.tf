module "all" {
  source  = "terraform-aws-modules/alb/aws//wrappers"
  version = "10.5.0"

  items = { shop = { name = "shop" } }
}
