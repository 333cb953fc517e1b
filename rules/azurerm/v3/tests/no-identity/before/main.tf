terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 2.99"
    }
  }
}

# No default, so the code does not settle which type the function app becomes.
variable "os_type" {
  type = string
}

variable "storage_key" {
  type      = string
  sensitive = true
}

locals {
  plan_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/shop/providers/Microsoft.Web/serverfarms/shop"
}

resource "azurerm_firewall_policy" "edge" {
  name                = "edge"
  resource_group_name = "shop"
  location            = "westeurope"

  identity {
    type = "None"
  }
}

resource "azurerm_app_service_slot" "staging" {
  name                = "staging"
  resource_group_name = "shop"
  location            = "westeurope"
  app_service_name    = "shop"
  app_service_plan_id = local.plan_id

  identity {
    type = "None"
  }
}

resource "azurerm_function_app" "mail" {
  name                       = "mail"
  resource_group_name        = "shop"
  location                   = "westeurope"
  app_service_plan_id        = local.plan_id
  storage_account_name       = "stmail"
  storage_account_access_key = var.storage_key
  os_type                    = var.os_type

  identity {
    type = "None"
  }
}

resource "azurerm_function_app_slot" "mail" {
  name                       = "staging"
  resource_group_name        = "shop"
  location                   = "westeurope"
  function_app_name          = azurerm_function_app.mail.name
  app_service_plan_id        = local.plan_id
  storage_account_name       = "stmail"
  storage_account_access_key = var.storage_key
  os_type                    = var.os_type

  identity {
    type = "None"
  }
}
