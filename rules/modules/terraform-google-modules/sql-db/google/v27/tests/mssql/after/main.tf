module "mssql" {
  source  = "terraform-google-modules/sql-db/google//modules/mssql"
  version = "27.2.0"

  project_id = "shop"
  name       = "ledger"

  backup_configuration = {
    binary_log_enabled             = null
    enabled                        = true
    point_in_time_recovery_enabled = true
    start_time                     = "02:00"
    transaction_log_retention_days = null
    retained_backups               = 14
    retention_unit                 = "COUNT"
    location                       = null
  }
}
