module "mysql" {
  source  = "terraform-google-modules/sql-db/google//modules/mysql"
  version = "25.2.2"

  project_id           = "shop"
  name                 = "orders"
  database_version     = "MYSQL_8_0"
  backup_configuration = { enabled = true, binary_log_enabled = true }
}

output "service" {
  value = module.mysql.apphub_service_uri
}

module "postgresql" {
  source  = "terraform-google-modules/sql-db/google//modules/postgresql"
  version = "25.2.2"

  project_id       = "shop"
  name             = "billing"
  database_version = "POSTGRES_15"
}

output "other_service" {
  value = module.postgresql.apphub_service_uri
}
