module "all" {
  source  = "terraform-aws-modules/autoscaling/aws//wrappers"
  version = "9.2.1"

  items = { shop = { name = "shop" } }
}
