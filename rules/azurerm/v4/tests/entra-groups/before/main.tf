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
}

variable "settings" {
  type    = any
  default = {}
}

resource "azurerm_kubernetes_cluster" "main" {
  name                = "main"
  resource_group_name = "platform"
  location            = "westeurope"
  dns_prefix          = "main"

  default_node_pool {
    name    = "system"
    vm_size = "Standard_D2s_v3"
  }

  identity {
    type = "SystemAssigned"
  }

  azure_active_directory_role_based_access_control {
    managed                = true
    tenant_id              = try(var.settings.tenant_id, null)
    admin_group_object_ids = try(var.settings.admins, var.settings.owners, null)
  }
}
