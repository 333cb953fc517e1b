module "backup" {
  source  = "terraform-google-modules/sql-db/google//modules/backup"
  version = "22.1.0"

  project_id   = "shop"
  sql_instance = "orders"
  export_uri   = "gs://shop-exports"
}

module "without_exports" {
  source  = "terraform-google-modules/sql-db/google//modules/backup"
  version = "22.1.0"

  project_id           = "shop"
  sql_instance         = "billing"
  export_uri           = "gs://shop-exports"
  enable_export_backup = false
}
