module "safer" {
  source  = "terraform-google-modules/sql-db/google//modules/safer_mysql"
  version = "25.2.2"

  project_id       = "shop"
  name             = "users"
  database_version = "MYSQL_8_0"
  region           = "us-central1"
  vpc_network      = "projects/shop/global/networks/main"
}

module "postgresql" {
  source  = "terraform-google-modules/sql-db/google//modules/postgresql"
  version = "25.2.2"

  project_id       = "shop"
  name             = "billing"
  database_version = "POSTGRES_15"
}

output "service" {
  value = module.postgresql.apphub_service_uri
}

module "mysql" {
  source  = "terraform-google-modules/sql-db/google//modules/mysql"
  version = "25.2.2"

  project_id       = "shop"
  name             = "orders"
  database_version = "MYSQL_8_0"
}

module "mssql" {
  source  = "terraform-google-modules/sql-db/google//modules/mssql"
  version = "25.2.2"

  project_id       = "shop"
  name             = "ledger"
  database_version = "SQLSERVER_2019_STANDARD"
}

output "other_services" {
  value = [module.mssql.apphub_service_uri, module.mysql.apphub_service_uri]
}
