terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 4.74"
    }
  }
}

variable "plan_id" {
  type = string
}

variable "image" {
  type = object({ name = string, tag = string })
}

variable "registry" {
  type      = object({ host = string, user = string, password = string })
  sensitive = true
}

variable "health_check_path" {
  type    = string
  default = null
}

variable "auto_heal" {
  type = bool
}

resource "azurerm_linux_web_app" "api" {
  name                = "api"
  resource_group_name = "apps"
  location            = "westeurope"
  service_plan_id     = var.plan_id

  site_config {
    health_check_path                 = "/healthz"
    health_check_eviction_time_in_min = 10

    application_stack {
      docker_image_name   = "team/api:1.4"
      docker_registry_url = "https://shop.azurecr.io"
    }

    auto_heal_setting {
      action {
        action_type = "Recycle"
      }

      trigger {
        slow_request_with_path {
          count      = 10
          interval   = "00:05:00"
          time_taken = "00:00:30"
          path       = "/checkout"
        }
      }
    }
  }
}

resource "azurerm_linux_web_app" "worker" {
  name                = "worker"
  resource_group_name = "apps"
  location            = "westeurope"
  service_plan_id     = var.plan_id

  app_settings = {
    QUEUE = "orders" # drained every minute
  }

  site_config {
    health_check_path                 = var.health_check_path
    health_check_eviction_time_in_min = var.health_check_path != null ? 10 : null

    application_stack {
      docker_image_name        = "${replace(var.image.name, "/^[^/]*[.:][^/]*[/]/", "")}:${var.image.tag}"
      docker_registry_url      = "https://${var.registry.host}"
      docker_registry_username = var.registry.user
      docker_registry_password = var.registry.password
    }

    dynamic "auto_heal_setting" {
      for_each = var.auto_heal ? [1] : []

      content {
        action {
          action_type = "Recycle"
        }

        trigger {
          requests {
            count    = 1000
            interval = "00:01:00"
          }
        }
      }
    }
  }
}

resource "azurerm_windows_web_app" "portal" {
  name                = "portal"
  resource_group_name = "apps"
  location            = "westeurope"
  service_plan_id     = var.plan_id

  site_config {
    application_stack {
      docker_image_name   = "shop/portal:latest"
      docker_registry_url = "https://index.docker.io"
    }
  }
}

resource "azurerm_logic_app_standard" "flows" {
  name                       = "flows"
  resource_group_name        = "apps"
  location                   = "westeurope"
  app_service_plan_id        = var.plan_id
  storage_account_name       = "flows"
  storage_account_access_key = "key"
  version                    = "~3"

  site_config {
    ip_restriction {
      ip_address = "192.0.2.0/24"
    }
  }
}

resource "azurerm_api_management" "gateway" {
  name                = "shop-gateway"
  resource_group_name = "apps"
  location            = "westeurope"
  publisher_name      = "Shop"
  publisher_email     = "api@example.com"
  sku_name            = "Developer_1"
}

resource "azurerm_api_management_policy" "gateway" {
  api_management_id = azurerm_api_management.gateway.id
  xml_content       = "<policies><inbound /></policies>"
}

resource "azurerm_resource_group_template_deployment" "legacy" {
  name                = "legacy"
  resource_group_name = "apps"
  deployment_mode     = "Incremental"
  template_content    = jsonencode({ resources = [] })
  parameters_content  = jsonencode({ tier = { value = "Standard" } })
}

resource "azurerm_monitor_action_group" "ops" {
  name                = "ops"
  resource_group_name = "apps"
  short_name          = "ops"

  event_hub_receiver {
    name                = "stream"
    event_hub_name      = "alerts"
    subscription_id     = "00000000-0000-0000-0000-000000000001"
    event_hub_namespace = "shop"
  }
}

resource "azurerm_monitor_alert_processing_rule_action_group" "ops" {
  name                 = "ops"
  resource_group_name  = "apps"
  add_action_group_ids = [azurerm_monitor_action_group.ops.id]
  scopes               = [azurerm_linux_web_app.api.id]

  condition {
    monitor_condition {
      operator = "Equals"
      values   = ["Fired"]
    }
  }
}

resource "azurerm_sentinel_automation_rule" "triage" {
  name                       = "00000000-0000-0000-0000-000000000003"
  log_analytics_workspace_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/apps/providers/Microsoft.OperationalInsights/workspaces/shop"
  display_name               = "Triage"
  order                      = 1

  condition_json = jsonencode([{ conditionType = "Property", conditionProperties = { propertyName = "IncidentTitle", operator = "Contains", propertyValues = ["sign-in"] } }])

  action_incident {
    order  = 1
    status = "Active"
  }
}

resource "azurerm_site_recovery_replication_recovery_plan" "main" {
  name                      = "main"
  recovery_vault_id         = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/apps/providers/Microsoft.RecoveryServices/vaults/shop"
  source_recovery_fabric_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/apps/providers/Microsoft.RecoveryServices/vaults/shop/replicationFabrics/west"
  target_recovery_fabric_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/apps/providers/Microsoft.RecoveryServices/vaults/shop/replicationFabrics/north"

  shutdown_recovery_group {
  }

  failover_recovery_group {
  }

  boot_recovery_group {
  }
}

output "legacy_host" {
  value = { for name, output in jsondecode(azurerm_resource_group_template_deployment.legacy.output_content) : name => output.value }["host"]
}

resource "azurerm_sentinel_alert_rule_nrt" "sign_ins" {
  name                       = "sign-ins"
  log_analytics_workspace_id = azurerm_sentinel_automation_rule.triage.log_analytics_workspace_id
  display_name               = "Sign-ins"
  severity                   = "High"
  query                      = "SigninLogs"

  event_grouping {
    aggregation_method = "SingleAlert"
  }
}
