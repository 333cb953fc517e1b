module "mysql" {
  source  = "terraform-google-modules/sql-db/google//modules/mysql"
  version = "21.0.2"

  project_id         = "shop"
  name               = "orders"
  database_version   = "MYSQL_8_0"
  edition            = "ENTERPRISE_PLUS"
  data_cache_enabled = true
  ip_configuration   = { require_ssl = true }

  read_replicas = [
    { name = "0", user_labels = {}, database_flags = [], ip_configuration = { require_ssl = false } },
  ]
}

module "postgresql" {
  source  = "terraform-google-modules/sql-db/google//modules/postgresql"
  version = "21.0.2"

  project_id       = "shop"
  name             = "billing"
  database_version = "POSTGRES_15"
  ip_configuration = { require_ssl = false, ssl_mode = "ENCRYPTED_ONLY" }
  read_replicas    = [{ name = "0", user_labels = {}, ip_configuration = { require_ssl = true } }]
}

module "mssql" {
  source  = "terraform-google-modules/sql-db/google//modules/mssql"
  version = "21.0.2"

  project_id       = "shop"
  name             = "ledger"
  ip_configuration = { require_ssl = var.require_ssl }
}

module "safer" {
  source  = "terraform-google-modules/sql-db/google//modules/safer_mysql"
  version = "21.0.2"

  project_id       = "shop"
  name             = "users"
  database_version = "MYSQL_8_0"
  region           = "us-central1"
  vpc_network      = "projects/shop/global/networks/main"

  read_replicas = [{
    name                  = "0"
    tier                  = "db-n1-standard-1"
    edition               = null
    availability_type     = "ZONAL"
    zone                  = "us-central1-b"
    disk_type             = null
    disk_autoresize       = true
    disk_autoresize_limit = 0
    disk_size             = null
    user_labels           = {}
    database_flags        = []
    encryption_key_name   = null
    ip_configuration = {
      authorized_networks = []
      ipv4_enabled        = false
      private_network     = "projects/shop/global/networks/main"
      require_ssl         = true
      allocated_ip_range  = null
    }
  }]
}

variable "require_ssl" {
  type    = bool
  default = true
}
