module "backup" {
  source  = "terraform-google-modules/sql-db/google//modules/backup"
  version = "19.0.0"

  project_id   = "shop"
  sql_instance = "orders"
  export_uri   = "gs://shop-exports"
}
