terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 4.74"
    }
  }
}

variable "password" {
  type      = string
  sensitive = true
}

variable "partner_server_id" {
  type = string
}

variable "subnet_id" {
  type = string
}

variable "size_bytes" {
  type    = string
  default = null
}

resource "azurerm_mssql_server" "main" {
  name                         = "shop-sql"
  resource_group_name          = "shop"
  location                     = "westeurope"
  version                      = "12.0"
  administrator_login          = "shopadmin"
  administrator_login_password = var.password
}

resource "azurerm_mssql_server_security_alert_policy" "main" {
  resource_group_name = azurerm_mssql_server.main.resource_group_name
  server_name         = azurerm_mssql_server.main.name
  state               = "Enabled"
  email_addresses     = ["security@example.com"] # the on-call list
}

resource "azurerm_mssql_elasticpool" "shared" {
  name                = "shared"
  resource_group_name = azurerm_mssql_server.main.resource_group_name
  location            = azurerm_mssql_server.main.location
  server_name         = azurerm_mssql_server.main.name
  max_size_gb         = 5000 / 1024

  sku {
    name     = "BasicPool"
    tier     = "Basic"
    capacity = 50
  }

  per_database_settings {
    max_capacity = 5
    min_capacity = 0
  }
}

resource "azurerm_mssql_database" "orders" {
  name        = "orders"
  server_id   = azurerm_mssql_server.main.id
  sku_name    = "S1"
  max_size_gb = 250
}

resource "azurerm_mssql_database" "tenant" {
  for_each = toset(["north", "south"])

  name            = each.key
  server_id       = azurerm_mssql_server.main.id
  elastic_pool_id = azurerm_mssql_elasticpool.shared.id
  max_size_gb     = var.size_bytes == null ? null : var.size_bytes / 1073741824
}

resource "azurerm_mssql_database" "copy" {
  name      = "orders-copy"
  server_id = "/subscriptions/${data.azurerm_client_config.current.subscription_id}/resourceGroups/reporting/providers/Microsoft.Sql/servers/reporting-sql"
  sku_name  = "Basic"
}

data "azurerm_client_config" "current" {}

resource "azurerm_mssql_virtual_network_rule" "apps" {
  name      = "apps"
  server_id = azurerm_mssql_server.main.id
  subnet_id = var.subnet_id
}

resource "azurerm_mssql_failover_group" "main" {
  name                                      = "shop-failover"
  server_id                                 = azurerm_mssql_server.main.id
  databases                                 = [azurerm_mssql_database.orders.id]
  readonly_endpoint_failover_policy_enabled = true

  partner_server {
    id = var.partner_server_id
  }

  read_write_endpoint_failover_policy {
    mode = "Manual"
  }
}

resource "azurerm_mssql_managed_instance" "erp" {
  name                         = "shop-erp"
  resource_group_name          = "shop"
  location                     = "westeurope"
  administrator_login          = "erpadmin"
  administrator_login_password = var.password
  license_type                 = "BasePrice"
  sku_name                     = "GP_Gen5"
  storage_size_in_gb           = 32
  subnet_id                    = var.subnet_id
  vcores                       = 4
}

resource "azurerm_mssql_managed_database" "erp" {
  name                = "erp"
  managed_instance_id = azurerm_mssql_managed_instance.erp.id
}

resource "azurerm_mssql_managed_instance_active_directory_administrator" "erp" {
  managed_instance_id = azurerm_mssql_managed_instance.erp.id
  login_username      = "dba"
  object_id           = "00000000-0000-0000-0000-000000000001"
  tenant_id           = "00000000-0000-0000-0000-000000000002"
}

data "azurerm_mssql_server" "billing" {
  name                = "billing-sql"
  resource_group_name = "billing"
}

data "azurerm_mssql_database" "invoices" {
  name      = "invoices"
  server_id = data.azurerm_mssql_server.billing.id
}

output "billing_host" {
  value = data.azurerm_mssql_server.billing.fully_qualified_domain_name
}

output "orders" {
  value = {
    server   = basename(azurerm_mssql_database.orders.server_id)
    group    = split("/", azurerm_mssql_database.orders.server_id)[4]
    location = azurerm_mssql_server.main.location
  }
}
