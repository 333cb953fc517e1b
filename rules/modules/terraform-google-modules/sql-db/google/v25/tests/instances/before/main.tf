module "mysql" {
  source  = "terraform-google-modules/sql-db/google//modules/mysql"
  version = "24.0.1"

  project_id           = "shop"
  name                 = "orders"
  database_version     = "MYSQL_8_0"
  backup_configuration = { enabled = true, binary_log_enabled = true, point_in_time_recovery_enabled = false }
}

output "service" {
  value = module.mysql.apphub_service_uri
}

module "postgresql" {
  source  = "terraform-google-modules/sql-db/google//modules/postgresql"
  version = "24.0.1"

  project_id       = "shop"
  name             = "billing"
  database_version = "POSTGRES_15"
}

output "other_service" {
  value = module.postgresql.apphub_service_uri
}
