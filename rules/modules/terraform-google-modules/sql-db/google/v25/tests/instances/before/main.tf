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
