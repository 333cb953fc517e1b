module "shop" {
  source  = "terraform-aws-modules/rds/aws"
  version = "6.13.1"

  create_db_instance        = false
  create_db_parameter_group = false
  identifier                = "shop"
  engine                    = "mysql"
  major_engine_version      = "8.0"
  options                   = { audit = { option_name = "MARIADB_AUDIT_PLUGIN" } }
}

module "options" {
  source  = "terraform-aws-modules/rds/aws//modules/db_option_group"
  version = "6.13.1"

  name                 = "reports"
  engine_name          = "mysql"
  major_engine_version = "8.0"
  options              = { audit = { option_name = "MARIADB_AUDIT_PLUGIN" } }
}
