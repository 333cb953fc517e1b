module "all" {
  source  = "terraform-aws-modules/rds/aws//wrappers"
  version = "6.13.1"

  items = { shop = { identifier = "shop" } }
}

module "instances" {
  source  = "terraform-aws-modules/rds/aws//wrappers/db_instance"
  version = "6.13.1"

  items = { shop = { identifier = "shop" } }
}
