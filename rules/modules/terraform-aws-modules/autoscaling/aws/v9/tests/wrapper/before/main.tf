module "all" {
  source  = "terraform-aws-modules/autoscaling/aws//wrappers"
  version = "8.3.1"

  items = { shop = { name = "shop" } }
}
