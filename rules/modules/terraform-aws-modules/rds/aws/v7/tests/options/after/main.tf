module "shop" {
  source  = "terraform-aws-modules/rds/aws"
  version = "7.2.0"

  create_db_instance        = false
  create_db_parameter_group = false
  identifier                = "shop"
  engine                    = "mysql"
  major_engine_version      = "8.0"
  options                   = [{ option_name = "MARIADB_AUDIT_PLUGIN" }]
  copy_tags_to_snapshot     = false
}

module "options" {
  source  = "terraform-aws-modules/rds/aws//modules/db_option_group"
  version = "7.2.0"

  name                 = "reports"
  engine_name          = "mysql"
  major_engine_version = "8.0"
  options              = [{ option_name = "MARIADB_AUDIT_PLUGIN" }]
}
