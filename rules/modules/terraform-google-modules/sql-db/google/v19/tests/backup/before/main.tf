module "backup" {
  source  = "terraform-google-modules/sql-db/google//modules/backup"
  version = "18.2.0"

  project_id   = "shop"
  sql_instance = "orders"
  export_uri   = "gs://shop-exports"
}
