module "all" {
  source  = "terraform-aws-modules/rds/aws//wrappers"
  version = "7.2.0"

  items = { shop = { identifier = "shop" } }
}

module "instances" {
  source  = "terraform-aws-modules/rds/aws//wrappers/db_instance"
  version = "7.2.0"

  items = { shop = { identifier = "shop" } }
}
