module "mysql" {
  source  = "terraform-google-modules/sql-db/google//modules/mysql"
  version = "28.1.1"

  project_id             = "shop"
  name                   = "orders"
  database_version       = "MYSQL_8_0"
  backup_configuration   = { enabled = true }
  connection_pool_config = { enabled = true }

  insights_config = {
    query_plans_per_minute          = 5
    query_string_length             = 1024
    record_application_tags         = false
    record_client_address           = false
    enhanced_query_insights_enabled = false
  }

  read_replicas = [{
    name                   = "0"
    user_labels            = {}
    database_flags         = []
    ip_configuration       = {}
    insights_config        = merge(local.insights, { enhanced_query_insights_enabled = false })
    connection_pool_config = { enabled = true }
  }]
}

module "one_week" {
  source  = "terraform-google-modules/sql-db/google//modules/mysql"
  version = "28.1.1"

  project_id           = "shop"
  name                 = "billing"
  database_version     = "MYSQL_8_0"
  backup_configuration = { enabled = true, retained_backups = 7 }
}

module "postgresql" {
  source  = "terraform-google-modules/sql-db/google//modules/postgresql"
  version = "28.1.1"

  project_id             = "shop"
  name                   = "reports"
  database_version       = "POSTGRES_15"
  connection_pool_config = { enabled = true }
  read_replicas = [{
    name                   = "0"
    user_labels            = {}
    ip_configuration       = {}
    connection_pool_config = { enabled = true }
  }]
}

module "safer" {
  source  = "terraform-google-modules/sql-db/google//modules/safer_mysql"
  version = "28.1.1"

  project_id       = "shop"
  name             = "users"
  database_version = "MYSQL_8_0"
  region           = "us-central1"
  vpc_network      = "projects/shop/global/networks/main"
  insights_config  = merge(local.insights, { enhanced_query_insights_enabled = false })
  read_replicas = var.replicas == null ? null : [for entry in var.replicas : merge(entry, {
    insights_config = one([for _ in [1] : merge(entry.insights_config, {
      enhanced_query_insights_enabled = coalesce(try(entry.insights_config.enhanced_query_insights_enabled, null), false)
    }) if try(entry.insights_config, null) != null])
  })]

  backup_configuration = {
    binary_log_enabled             = true
    enabled                        = true
    start_time                     = "02:00"
    location                       = null
    transaction_log_retention_days = "14"
    retained_backups               = null
    retention_unit                 = null
  }
}

locals {
  insights = {
    query_plans_per_minute  = 5
    query_string_length     = 1024
    record_application_tags = false
    record_client_address   = false
  }
}

variable "replicas" {
  type = any
}
