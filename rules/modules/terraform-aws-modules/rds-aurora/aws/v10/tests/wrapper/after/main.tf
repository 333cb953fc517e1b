module "all" {
  source  = "terraform-aws-modules/rds-aurora/aws//wrappers"
  version = "10.2.0"

  items = { shop = { name = "shop" } }
}
