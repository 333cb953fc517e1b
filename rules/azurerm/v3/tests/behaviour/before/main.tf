terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 2.99"
    }
  }
}

variable "archive_after_days" {
  type    = number
  default = 0
}

variable "public" {
  type    = bool
  default = false
}

variable "hub_name" {
  type    = string
  default = "fleet"
}

resource "azurerm_storage_account" "logs" {
  name                     = "stlogs"
  resource_group_name      = "shop"
  location                 = "westeurope"
  account_tier             = "Standard"
  account_replication_type = "LRS"
}

# Nothing is ever deleted: 0 switches that action off.
resource "azurerm_storage_management_policy" "logs" {
  storage_account_id = azurerm_storage_account.logs.id

  rule {
    name    = "cool"
    enabled = true

    filters {
      blob_types = ["blockBlob"]
    }

    actions {
      base_blob {
        tier_to_cool_after_days_since_modification_greater_than    = 30
        tier_to_archive_after_days_since_modification_greater_than = var.archive_after_days
        delete_after_days_since_modification_greater_than          = 0
      }
    }
  }
}

resource "azurerm_storage_share" "exports" {
  name                 = "exports"
  storage_account_name = azurerm_storage_account.logs.name
  quota                = 50
}

resource "azurerm_role_assignment" "exports" {
  scope                = azurerm_storage_share.exports.resource_manager_id
  role_definition_name = "Storage File Data SMB Share Reader"
  principal_id         = "00000000-0000-0000-0000-000000000002"
}

resource "azurerm_batch_pool" "render" {
  name                = "render"
  resource_group_name = "shop"
  account_name        = "shopbatch"
  vm_size             = "Standard_A1"
  node_agent_sku_id   = "batch.node.ubuntu 20.04"

  storage_image_reference {
    publisher = "canonical"
    offer     = "0001-com-ubuntu-server-focal"
    sku       = "20_04-lts"
    version   = "latest"
  }

  start_task {
    command_line = "true"

    user_identity {
      user_name = "render"
    }
  }
}

resource "azurerm_mssql_database" "orders" {
  name      = "orders"
  server_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/shop/providers/Microsoft.Sql/servers/shop"
  sku_name  = "S1"

  short_term_retention_policy {
    retention_days = 14
  }
}

# A vCore database already has the new default.
resource "azurerm_mssql_database" "stock" {
  name      = "stock"
  server_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/shop/providers/Microsoft.Sql/servers/shop"
  sku_name  = "GP_Gen5_2"

  short_term_retention_policy {
    retention_days = 14
  }
}

resource "azurerm_cosmosdb_sql_container" "events" {
  name                = "events"
  resource_group_name = "shop"
  account_name        = "shop"
  database_name       = "shop"
  partition_key_path  = "/id"

  indexing_policy {
    indexing_mode = "Consistent"
  }
}

resource "azurerm_cosmosdb_sql_container" "users" {
  name                = "users"
  resource_group_name = "shop"
  account_name        = "shop"
  database_name       = "shop"
  partition_key_path  = "/id"

  indexing_policy {
    included_path {
      path = "/*"
    }
  }
}

resource "azurerm_eventhub_namespace" "premium" {
  name                = "shop-premium"
  resource_group_name = "shop"
  location            = "westeurope"
  sku                 = "Premium"
  zone_redundant      = true
}

resource "azurerm_eventhub" "orders" {
  name                = "orders"
  resource_group_name = "shop"
  namespace_name      = azurerm_eventhub_namespace.premium.name
  partition_count     = 4
  message_retention   = 1
}

# The tier of this namespace is not in the code, which is no reason for a finding.
resource "azurerm_eventhub" "clicks" {
  name                = "clicks"
  resource_group_name = "shop"
  namespace_name      = "shop-shared"
  partition_count     = 2
  message_retention   = 1
}

resource "azurerm_iot_security_device_group" "written_out" {
  name      = "sensors"
  iothub_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/shop/providers/Microsoft.Devices/IotHubs/${var.hub_name}"
}

resource "azurerm_iothub" "fleet" {
  name                = "fleet"
  resource_group_name = "shop"
  location            = "westeurope"

  sku {
    name     = "S1"
    capacity = 1
  }
}

resource "azurerm_iot_security_device_group" "referenced" {
  name      = "cameras"
  iothub_id = azurerm_iothub.fleet.id
}

resource "azurerm_network_interface" "web" {
  name                = "web"
  resource_group_name = "shop"
  location            = "westeurope"

  ip_configuration {
    name                          = "main"
    subnet_id                     = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/shop/providers/Microsoft.Network/virtualNetworks/shop/subnets/web"
    private_ip_address_allocation = "Dynamic"
    public_ip_address_id          = var.public ? "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/shop/providers/Microsoft.Network/publicIPAddresses/web" : ""
  }
}
