terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 3.62"
    }
  }
}

variable "replicas" {
  type = list(string)
}

variable "password" {
  type = string
}

variable "permissions" {
  type    = list(string)
  default = ["get", "unwrapkey"]
}

resource "azurerm_servicebus_namespace" "bus" {
  name                = "shop-events"
  resource_group_name = "shop"
  location            = "westeurope"
  sku                 = "Standard"
}

resource "azurerm_servicebus_topic" "orders" {
  name         = "orders"
  namespace_id = azurerm_servicebus_namespace.bus.id
}

resource "azurerm_servicebus_subscription" "billing" {
  name               = "billing"
  topic_id           = azurerm_servicebus_topic.orders.id
  max_delivery_count = 5
}

resource "azurerm_data_factory_pipeline" "load" {
  name            = "load"
  data_factory_id = "/subscriptions/${data.azurerm_client_config.current.subscription_id}/resourceGroups/platform/providers/Microsoft.DataFactory/factories/warehouse"
}

data "azurerm_client_config" "current" {}

resource "azurerm_container_registry" "images" {
  name                = "shopimages"
  resource_group_name = "shop"
  location            = "westeurope"
  sku                 = "Premium"

  dynamic "georeplications" {
    for_each = toset(var.replicas)

    content {
      location = georeplications.value
    }
  }
}

resource "azurerm_mssql_server" "main" {
  name                         = "shop"
  resource_group_name          = "shop"
  location                     = "westeurope"
  version                      = "12.0"
  administrator_login          = "shop"
  administrator_login_password = var.password
}

resource "azurerm_mssql_server_extended_auditing_policy" "main" {
  server_id                  = azurerm_mssql_server.main.id
  storage_endpoint           = "https://audit.blob.core.windows.net/"
  storage_account_access_key = var.password
  retention_in_days          = 90 # the auditors ask for a quarter
}

resource "azurerm_postgresql_server" "ledger" {
  name                             = "ledger"
  resource_group_name              = "shop"
  location                         = "westeurope"
  sku_name                         = "GP_Gen5_2"
  version                          = "11"
  ssl_enforcement_enabled          = true
  storage_mb                       = 5120
  auto_grow_enabled                = false
  geo_redundant_backup_enabled     = true
  ssl_minimal_tls_version_enforced = "TLSEnforcementDisabled"
}

resource "azurerm_signalr_service" "live" {
  name                      = "live"
  resource_group_name       = "shop"
  location                  = "westeurope"
  connectivity_logs_enabled = true

  sku {
    name     = "Free_F1"
    capacity = 1
  }

  service_mode = "Serverless"
}

resource "azurerm_key_vault_access_policy" "app" {
  key_vault_id       = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/shop/providers/Microsoft.KeyVault/vaults/shop"
  tenant_id          = "00000000-0000-0000-0000-000000000002"
  object_id          = "00000000-0000-0000-0000-000000000003"
  key_permissions    = [for value in var.permissions : lookup({ get = "Get", unwrapkey = "UnwrapKey" }, value, value)]
  secret_permissions = ["Get", "List"]
}

resource "azurerm_managed_disk" "logs" {
  name                 = "logs"
  resource_group_name  = "shop"
  location             = "westeurope"
  storage_account_type = "Standard_LRS"
  create_option        = "Empty"
  disk_size_gb         = 32
  zone                 = "1"
}

resource "azurerm_netapp_volume" "files" {
  name                = "files"
  resource_group_name = "shop"
  location            = "westeurope"
  account_name        = "shop"
  pool_name           = "shop"
  volume_path         = "files"
  service_level       = "Standard"
  subnet_id           = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/shop/providers/Microsoft.Network/virtualNetworks/shop/subnets/files"
  storage_quota_in_gb = 100

  export_policy_rule {
    rule_index        = 1
    allowed_clients   = ["10.0.0.0/16"]
    protocols_enabled = ["NFSv3"]
  }
}

resource "azurerm_virtual_desktop_host_pool" "staff" {
  name                = "staff"
  resource_group_name = "shop"
  location            = "westeurope"
  type                = "Pooled"
  load_balancer_type  = "BreadthFirst"
}

resource "azurerm_virtual_desktop_host_pool_registration_info" "staff" {
  hostpool_id     = azurerm_virtual_desktop_host_pool.staff.id
  expiration_date = "2030-01-01T00:00:00Z"
}

output "token" {
  value     = azurerm_virtual_desktop_host_pool_registration_info.staff.token
  sensitive = true
}
