module "postgresql" {
  source  = "terraform-google-modules/sql-db/google//modules/postgresql"
  version = "20.2.0"

  project_id         = "shop"
  name               = "orders"
  database_version   = "POSTGRES_15"
  edition            = "ENTERPRISE_PLUS"
  data_cache_enabled = true

  read_replicas = [{ name = "0", zone = "us-central1-b", user_labels = {}, ip_configuration = {} }]
}

module "backup" {
  source  = "terraform-google-modules/sql-db/google//modules/backup"
  version = "20.2.0"

  project_id   = "shop"
  sql_instance = "orders"
  export_uri   = "gs://shop-exports"
}
