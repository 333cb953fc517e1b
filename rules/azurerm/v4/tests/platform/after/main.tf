terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 4.74"
    }
  }
}

variable "settings" {
  type = object({
    private_endpoints = optional(bool)
    retention_days    = optional(number)
    audit             = bool
    allowed_ips       = string
    disabled_rules    = list(string)
    logs              = map(bool)
    admin_groups      = list(string)
  })
}

variable "workspace_id" {
  type = string
}

provider "azurerm" {
  features {
    log_analytics_workspace {
      permanently_delete_on_destroy = true
    }
  }
}

resource "azurerm_virtual_network" "main" {
  name                = "main"
  resource_group_name = "platform"
  location            = "westeurope"
  address_space       = ["10.0.0.0/16"]

  subnet {
    name             = "inline"
    address_prefixes = ["10.0.0.0/24"]
  }
}

resource "azurerm_subnet" "plain" {
  name                              = "plain"
  resource_group_name               = "platform"
  virtual_network_name              = "spoke"
  address_prefixes                  = [cidrsubnet(tolist(azurerm_virtual_network.main.address_space)[0], 8, 1)]
  private_endpoint_network_policies = "Enabled"
}

resource "azurerm_subnet" "endpoints" {
  name                 = "endpoints"
  resource_group_name  = "platform"
  virtual_network_name = "spoke"
  address_prefixes     = ["10.1.2.0/24"]

  private_endpoint_network_policies             = var.settings.private_endpoints == null ? "Enabled" : (var.settings.private_endpoints ? "Disabled" : "Enabled")
  private_link_service_network_policies_enabled = false
}

resource "azurerm_network_security_rule" "web" {
  for_each = { office = { priority = 100, prefix = "192.0.2.0/24" } }

  name                                  = each.key
  resource_group_name                   = "platform"
  network_security_group_name           = "web"
  priority                              = each.value.priority
  direction                             = "Inbound"
  access                                = "Allow"
  protocol                              = "Tcp"
  source_port_range                     = "*"
  destination_port_range                = "443"
  source_address_prefix                 = each.value.prefix
  source_application_security_group_ids = length(lookup(each.value, "groups", [])) == 0 ? null : lookup(each.value, "groups", [])
  destination_address_prefix            = "*"
}

resource "azurerm_postgresql_flexible_server_database" "orders" {
  name      = "orders"
  server_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/platform/providers/Microsoft.DBforPostgreSQL/flexibleServers/main"
  collation = "en_US.UTF8"
}

resource "azurerm_web_application_firewall_policy" "main" {
  name                = "main"
  resource_group_name = "platform"
  location            = "westeurope"

  managed_rules {
    managed_rule_set {
      version = "3.2"

      rule_group_override {
        rule_group_name = "REQUEST-920-PROTOCOL-ENFORCEMENT"

        rule {
          id      = "920300"
          enabled = false
        }

        rule {
          id      = "920440"
          enabled = false
        }
      }

      rule_group_override {
        rule_group_name = "REQUEST-942-APPLICATION-ATTACK-SQLI"

        dynamic "rule" {
          for_each = var.settings.disabled_rules

          content {
            id      = rule.value
            enabled = false
          }
        }
      }
    }
  }
}

resource "azurerm_kubernetes_cluster" "main" {
  name                         = "main"
  resource_group_name          = "platform"
  location                     = "westeurope"
  dns_prefix                   = "main"
  automatic_upgrade_channel    = "patch"
  image_cleaner_enabled        = true
  image_cleaner_interval_hours = 48

  default_node_pool {
    name                 = "system"
    vm_size              = "Standard_D2s_v3"
    os_sku               = "AzureLinux"
    auto_scaling_enabled = true
    min_count            = 1
    max_count            = 3
  }

  identity {
    type = "SystemAssigned"
  }

  auto_scaler_profile {
    expander                      = "least-waste"
    skip_nodes_with_local_storage = true
  }

  azure_active_directory_role_based_access_control {
    azure_rbac_enabled     = true
    admin_group_object_ids = []
  }

  web_app_routing {
    dns_zone_ids = []
  }

  api_server_access_profile {
    authorized_ip_ranges = ["192.0.2.0/24"]
  }
}

resource "azurerm_container_registry" "main" {
  name                     = "platformimages"
  resource_group_name      = "platform"
  location                 = "westeurope"
  sku                      = "Premium"
  retention_policy_in_days = var.settings.retention_days != null ? coalesce(var.settings.retention_days, 7) : null
  trust_policy_enabled     = true
}

resource "azurerm_monitor_diagnostic_setting" "cluster" {
  name                       = "cluster"
  target_resource_id         = azurerm_kubernetes_cluster.main.id
  log_analytics_workspace_id = var.workspace_id

  enabled_log {
    category = "kube-apiserver"
  }

  dynamic "enabled_log" {
    for_each = var.settings.audit ? [1] : []

    content {
      category = "kube-audit"
    }
  }

  dynamic "enabled_log" {
    for_each = { for key, value in var.settings.logs : key => value if value }
    iterator = log

    content {
      category = log.key
    }
  }

  enabled_metric {
    category = "AllMetrics"
  }
}

resource "azurerm_cosmosdb_account" "main" {
  name                = "platform-cosmos"
  resource_group_name = "platform"
  location            = "westeurope"
  offer_type          = "Standard"
  free_tier_enabled   = true
  ip_range_filter     = compact(split(",", var.settings.allowed_ips))

  consistency_policy {
    consistency_level = "Session"
  }

  geo_location {
    location          = "westeurope"
    failover_priority = 0
  }
}

resource "azurerm_kusto_cluster" "main" {
  name                = "platformkusto"
  resource_group_name = "platform"
  location            = "westeurope"

  language_extension {
    name  = "PYTHON"
    image = "Python3_6_5"
  }

  language_extension {
    name  = "R"
    image = "R"
  }

  sku {
    name = "Standard_D13_v2"
  }
}

resource "azurerm_storage_account" "files" {
  name                             = "platformfiles"
  resource_group_name              = "platform"
  location                         = "westeurope"
  account_tier                     = "Standard"
  account_replication_type         = "LRS"
  https_traffic_only_enabled       = true
  cross_tenant_replication_enabled = true
}

resource "azurerm_storage_share" "reports" {
  name               = "reports"
  storage_account_id = azurerm_storage_account.files.id
  quota              = 50
}

resource "azurerm_storage_share_directory" "monthly" {
  name              = "monthly"
  storage_share_url = azurerm_storage_share.reports.url
}

resource "azurerm_storage_container" "exports" {
  name               = "exports"
  storage_account_id = azurerm_storage_account.files.id
}

resource "azurerm_storage_table_entity" "version" {
  storage_table_id = "https://sharedtables.table.core.windows.net/Tables('versions')"
  partition_key    = "platform"
  row_key          = "current"
  entity           = { number = "1" }
}

output "exports_url" {
  value = "${azurerm_storage_account.files.primary_blob_endpoint}${azurerm_storage_container.exports.name}"
}

output "cosmos_connection" {
  value     = azurerm_cosmosdb_account.main.primary_sql_connection_string
  sensitive = true
}
