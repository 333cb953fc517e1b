module "mssql" {
  source  = "terraform-google-modules/sql-db/google//modules/mssql"
  version = "19.0.0"

  project_id = "shop"
  name       = "ledger"
}

module "postgresql" {
  source  = "terraform-google-modules/sql-db/google//modules/postgresql"
  version = "19.0.0"

  project_id        = "shop"
  name              = "orders"
  database_version  = "POSTGRES_15"
  availability_type = "REGIONAL"

  read_replicas = [
    { name = "0", tier = "db-custom-2-7680", zone = "us-central1-b", user_labels = {}, ip_configuration = {} },
  ]
}

module "backup" {
  source  = "terraform-google-modules/sql-db/google//modules/backup"
  version = "19.0.0"

  project_id   = "shop"
  sql_instance = "orders"
  export_uri   = "gs://shop-exports"
}

output "certificates" {
  value = [module.postgresql.instance_server_ca_cert, module.postgresql.replicas_instance_server_ca_certs]
}

module "mysql" {
  source  = "terraform-google-modules/sql-db/google//modules/mysql"
  version = "19.0.0"

  project_id       = "shop"
  name             = "users"
  database_version = "MYSQL_8_0"
}

output "other_certificates" {
  value = [module.mssql.instance_server_ca_cert, module.mysql.instance_server_ca_cert, module.mysql.replicas_instance_server_ca_certs]
}
