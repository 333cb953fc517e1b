module "all" {
  source  = "terraform-aws-modules/rds-aurora/aws//wrappers"
  version = "9.16.1"

  items = { shop = { name = "shop" } }
}
