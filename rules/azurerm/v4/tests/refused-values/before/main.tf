terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 3.62"
    }
  }
}

resource "azurerm_monitor_data_collection_rule" "main" {
  name                = "main"
  resource_group_name = "rg"
  location            = "westeurope"

  destinations {
    azure_monitor_metrics {
      name = "metrics"
    }
  }

  data_flow {
    streams      = ["Microsoft-InsightsMetrics"]
    destinations = ["metrics"]
  }

  data_sources {
    data_import {
      event_hub_data_source {
        name   = "a-name-that-is-longer-than-azure-takes-0"
        stream = "Custom-App"
      }
    }

    extension {
      name           = "a-name-that-is-longer-than-azure-takes-1"
      extension_name = "agent"
      streams        = ["Microsoft-Perf"]
    }

    iis_log {
      name    = "a-name-that-is-longer-than-azure-takes-2"
      streams = ["Microsoft-W3CIISLog"]
    }

    log_file {
      name          = "a-name-that-is-longer-than-azure-takes-3"
      format        = "text"
      file_patterns = ["/var/log/app.log"]
      streams       = ["Custom-App"]
    }

    performance_counter {
      name                          = "a-name-that-is-longer-than-azure-takes-4"
      counter_specifiers            = ["Processor(*)"]
      sampling_frequency_in_seconds = 60
      streams                       = ["Microsoft-Perf"]
    }

    platform_telemetry {
      name    = "a-name-that-is-longer-than-azure-takes-5"
      streams = ["Microsoft.Cache/redis:Metrics-Group-All"]
    }

    prometheus_forwarder {
      name    = "a-name-that-is-longer-than-azure-takes-6"
      streams = ["Microsoft-PrometheusMetrics"]
    }

    syslog {
      name           = "a-name-that-is-longer-than-azure-takes-7"
      facility_names = ["auth"]
      log_levels     = ["Error"]
      streams        = ["Microsoft-Syslog"]
    }

    windows_event_log {
      name           = "a-name-that-is-longer-than-azure-takes-8"
      x_path_queries = ["System!*"]
      streams        = ["Microsoft-Event"]
    }

    windows_firewall_log {
      name    = "a-name-that-is-longer-than-azure-takes-9"
      streams = ["Microsoft-ASimNetworkSessionLogs-WindowsFirewall"]
    }
  }
}

resource "azurerm_security_center_server_vulnerability_assessment" "arc" {
  hybrid_machine_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.HybridCompute/machines/server"
}

resource "azurerm_function_app" "main" {
  name                       = "functions"
  resource_group_name        = "rg"
  location                   = "westeurope"
  app_service_plan_id        = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Web/serverfarms/plan"
  storage_account_name       = "functions"
  storage_account_access_key = "example"

  site_config {
    elastic_instance_minimum = 0
  }
}

resource "azurerm_function_app_slot" "staging" {
  name                       = "staging"
  resource_group_name        = "rg"
  location                   = "westeurope"
  function_app_name          = azurerm_function_app.main.name
  app_service_plan_id        = azurerm_function_app.main.app_service_plan_id
  storage_account_name       = "functions"
  storage_account_access_key = "example"

  site_config {
    elastic_instance_minimum = 0
  }
}

resource "azurerm_api_management_diagnostic" "monitor" {
  identifier               = "azuremonitor"
  resource_group_name      = "rg"
  api_management_name      = "apim"
  api_management_logger_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.ApiManagement/service/apim/loggers/azuremonitor"
  operation_name_format    = "Name"
}

resource "azurerm_api_management_api_diagnostic" "monitor" {
  identifier               = "azuremonitor"
  resource_group_name      = "rg"
  api_management_name      = "apim"
  api_name                 = "parcels"
  api_management_logger_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.ApiManagement/service/apim/loggers/azuremonitor"
  operation_name_format    = "Name"
}

resource "azurerm_site_recovery_replication_recovery_plan" "main" {
  name                      = "main"
  recovery_vault_id         = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.RecoveryServices/vaults/vault"
  source_recovery_fabric_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.RecoveryServices/vaults/vault/replicationFabrics/primary"
  target_recovery_fabric_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.RecoveryServices/vaults/vault/replicationFabrics/secondary"

  recovery_group {
    type                       = "Shutdown"
    replicated_protected_items = []
  }

  recovery_group {
    type                       = "Failover"
    replicated_protected_items = []
  }

  recovery_group {
    type                       = "Boot"
    replicated_protected_items = []
  }
}
