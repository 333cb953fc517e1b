terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 3.62"
    }
  }
}

provider "azurerm" {
  features {}
  skip_provider_registration = true
}

variable "office_ranges" {
  type    = list(string)
  default = ["198.51.100.0/24"]
}

variable "cosmos_kind" {
  type    = string
  default = "GlobalDocumentDB"
}

locals {
  group       = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg"
  shared_plan = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Web/serverfarms/shared"
}

resource "azurerm_service_plan" "main" {
  name                = "plan"
  resource_group_name = "rg"
  location            = "westeurope"
  os_type             = "Linux"
  sku_name            = "P1v3"
}

resource "azurerm_linux_web_app" "admin" {
  name                = "admin"
  resource_group_name = "rg"
  location            = "westeurope"
  service_plan_id     = local.shared_plan

  site_config {
    scm_use_main_ip_restriction = true

    ip_restriction {
      ip_address = "203.0.113.0/24"
    }
  }
}

resource "azurerm_windows_web_app" "public" {
  name                = "public"
  resource_group_name = "rg"
  location            = "westeurope"
  service_plan_id     = "${local.group}/providers/Microsoft.Web/serverfarms/windows"

  site_config {
    dynamic "scm_ip_restriction" {
      for_each = var.office_ranges
      content {
        ip_address = scm_ip_restriction.value
      }
    }

    cors {
      allowed_origins = []
    }
  }
}

resource "azurerm_linux_function_app" "deployed" {
  name                          = "deployed"
  resource_group_name           = "rg"
  location                      = "westeurope"
  service_plan_id               = azurerm_service_plan.main.id
  storage_account_name          = "functions"
  storage_uses_managed_identity = true

  site_config {}
}

resource "azurerm_linux_function_app" "packaged" {
  name                          = "packaged"
  resource_group_name           = "rg"
  location                      = "westeurope"
  service_plan_id               = azurerm_service_plan.main.id
  storage_account_name          = "functions"
  storage_uses_managed_identity = true
  app_settings                  = { WEBSITE_RUN_FROM_PACKAGE = "1" }

  site_config {}
}

resource "azurerm_monitor_autoscale_setting" "plan" {
  name                = "plan"
  resource_group_name = "rg"
  location            = "westeurope"
  target_resource_id  = azurerm_service_plan.main.id

  profile {
    name = "default"

    capacity {
      default = 1
      minimum = 1
      maximum = 3
    }
  }
}

resource "azurerm_monitor_diagnostic_setting" "plan" {
  name               = "plan"
  target_resource_id = azurerm_service_plan.main.id
  storage_account_id = "${local.group}/providers/Microsoft.Storage/storageAccounts/logs"

  metric {
    category = "AllMetrics"
  }
}

resource "azurerm_servicebus_namespace" "orders" {
  name                = "example-orders"
  resource_group_name = "rg"
  location            = "westeurope"
  sku                 = "Premium"
  capacity            = 1
  minimum_tls_version = "1.2"
}

resource "azurerm_api_management_api" "parcels" {
  name                = "parcels"
  resource_group_name = "rg"
  api_management_name = "apim"
  revision            = "1"
  display_name        = "Parcels"
  path                = "parcels"
  protocols           = ["https"]
}

resource "azurerm_api_management_subscription" "courier" {
  resource_group_name = "rg"
  api_management_name = "apim"
  display_name        = "Courier"
  api_id              = azurerm_api_management_api.parcels.id
}

resource "azurerm_orchestrated_virtual_machine_scale_set" "agentless" {
  name                        = "agentless"
  resource_group_name         = "rg"
  location                    = "westeurope"
  platform_fault_domain_count = 1

  os_profile {
    linux_configuration {
      admin_username     = "deployer"
      provision_vm_agent = false
    }
  }
}

resource "azurerm_mssql_database" "provisioned" {
  name         = "provisioned"
  server_id    = "${local.group}/providers/Microsoft.Sql/servers/sql"
  sku_name     = "S0"
  min_capacity = 1
}

resource "azurerm_cosmosdb_account" "tables" {
  name                = "tables"
  resource_group_name = "rg"
  location            = "westeurope"
  offer_type          = "Standard"

  capabilities {
    name = "EnableTable"
  }

  consistency_policy {
    consistency_level = "Session"
  }

  geo_location {
    location          = "westeurope"
    failover_priority = 0
  }
}

resource "azurerm_cosmosdb_account" "documents" {
  name                = "documents"
  resource_group_name = "rg"
  location            = "westeurope"
  offer_type          = "Standard"

  capabilities {
    name = "EnableServerless"
  }

  consistency_policy {
    consistency_level = "Session"
  }

  geo_location {
    location          = "westeurope"
    failover_priority = 0
  }
}

resource "azurerm_cosmosdb_account" "any" {
  name                = "any"
  resource_group_name = "rg"
  location            = "westeurope"
  offer_type          = "Standard"
  kind                = var.cosmos_kind

  consistency_policy {
    consistency_level = "Session"
  }

  geo_location {
    location          = "westeurope"
    failover_priority = 0
  }
}

output "any" {
  value     = azurerm_cosmosdb_account.any.connection_strings
  sensitive = true
}

output "tables" {
  value     = azurerm_cosmosdb_account.tables.connection_strings[4]
  sensitive = true
}

output "documents" {
  value     = azurerm_cosmosdb_account.documents.connection_strings[0]
  sensitive = true
}
