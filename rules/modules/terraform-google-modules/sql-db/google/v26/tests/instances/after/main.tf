module "safer" {
  source  = "terraform-google-modules/sql-db/google//modules/safer_mysql"
  version = "26.2.2"

  project_id               = "shop"
  name                     = "users"
  database_version         = "MYSQL_8_0"
  region                   = "us-central1"
  vpc_network              = "projects/shop/global/networks/main"
  retain_backups_on_delete = false
}

module "postgresql" {
  source  = "terraform-google-modules/sql-db/google//modules/postgresql"
  version = "26.2.2"

  project_id       = "shop"
  name             = "billing"
  database_version = "POSTGRES_15"
}

output "service" {
  value = module.postgresql.apphub_service_uri
}
