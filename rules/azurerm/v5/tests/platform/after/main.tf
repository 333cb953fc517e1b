terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 5.2"
    }
  }
}

variable "service_endpoints" {
  type    = list(string)
  default = null
}

variable "zone" {
  type = object({ name = string, resource_group = string })
}

variable "negate" {
  type = bool
}

variable "rule_set_id" {
  type = string
}

variable "workspace_id" {
  type = string
}

provider "azurerm" {
  resource_provider_registrations = "none"

  features {}
}

provider "azurerm" {
  alias                           = "hub"
  resource_provider_registrations = "legacy"

  features {}
}

resource "azurerm_subnet" "apps" {
  name                 = "apps"
  resource_group_name  = "shop"
  virtual_network_name = "main"
  address_prefixes     = ["10.0.1.0/24"]

  service_endpoint {
    service = "Microsoft.Sql"
  }

  service_endpoint {
    service = "Microsoft.Storage"
  }
}

resource "azurerm_subnet" "data" {
  name                 = "data"
  resource_group_name  = "shop"
  virtual_network_name = "main"
  address_prefixes     = ["10.0.2.0/24"]

  dynamic "service_endpoint" {
    for_each = var.service_endpoints != null ? var.service_endpoints : []

    content {
      service = service_endpoint.value
    }
  }
}

resource "azurerm_private_dns_zone" "internal" {
  name                = "internal.example.com"
  resource_group_name = "shop"
}

resource "azurerm_private_dns_a_record" "api" {
  name                = "api"
  private_dns_zone_id = azurerm_private_dns_zone.internal.id
  ttl                 = 300
  records             = ["10.0.1.4"]
}

resource "azurerm_private_dns_cname_record" "www" {
  name                = "www"
  private_dns_zone_id = "/subscriptions/${data.azurerm_client_config.current.subscription_id}/resourceGroups/${var.zone.resource_group}/providers/Microsoft.Network/privateDnsZones/${var.zone.name}"
  ttl                 = 300
  record              = azurerm_private_dns_a_record.api.fqdn
}

data "azurerm_client_config" "current" {}

resource "azurerm_eventhub_namespace" "main" {
  name                = "shop-events"
  resource_group_name = "shop"
  location            = "westeurope"
  sku                 = "Standard"
}

resource "azurerm_eventhub" "orders" {
  name              = "orders"
  namespace_id      = azurerm_eventhub_namespace.main.id
  partition_count   = 2
  message_retention = 1
}

data "azurerm_servicebus_subscription" "billing" {
  name     = "billing"
  topic_id = "/subscriptions/${data.azurerm_client_config.current.subscription_id}/resourceGroups/billing/providers/Microsoft.ServiceBus/namespaces/billing-bus/topics/invoices"
}

resource "azurerm_kubernetes_cluster" "main" {
  name                = "main"
  resource_group_name = "shop"
  location            = "westeurope"
  dns_prefix          = "main"

  default_node_pool {
    name    = "system"
    vm_size = "Standard_D2s_v3"
  }

  identity {
    type = "SystemAssigned"
  }

  node_provisioning_profile {
    mode = "Manual"
  }
}

resource "azurerm_monitor_diagnostic_setting" "cluster" {
  name                       = "cluster"
  target_resource_id         = azurerm_kubernetes_cluster.main.id
  log_analytics_workspace_id = var.workspace_id

  enabled_metric {
    category = "AllMetrics"
  }
}

resource "azurerm_container_app_environment" "main" {
  name                       = "main"
  resource_group_name        = "shop"
  location                   = "westeurope"
  log_analytics_workspace_id = azurerm_monitor_diagnostic_setting.cluster.log_analytics_workspace_id
  logs_destination           = "log-analytics"
}

resource "azurerm_cdn_frontdoor_rule" "https" {
  name                      = "https"
  cdn_frontdoor_rule_set_id = var.rule_set_id
  order                     = 1
  behaviour_on_match        = "Stop"

  conditions {
    request_scheme {
      values   = ["HTTPS"]
      operator = "NotEqual"
    }

    request_path {
      operator = var.negate ? "NotBeginsWith" : "BeginsWith"
      values   = ["static/"]
    }

    request_header {
      name     = "X-Tenant"
      operator = "Any"
    }
  }

  actions {
    url_redirect {
      redirect_type     = "Moved"
      redirect_protocol = "Https"
    }

    modify_response_header {
      operator     = "Overwrite"
      header_name  = "Cache-Control"
      header_value = "no-store"
    }
  }
}

resource "azurerm_cognitive_account" "main" {
  name                          = "shop-ai"
  resource_group_name           = "shop"
  location                      = "westeurope"
  sku_name                      = "S0"
  public_network_access_enabled = false
  kind                          = "AIServices"
  project_management_enabled    = true
}

resource "azurerm_static_web_app" "docs" {
  name                = "docs"
  resource_group_name = "shop"
  location            = "westeurope"
}

resource "azurerm_static_web_app_custom_domain" "docs" {
  static_web_app_id = azurerm_static_web_app.docs.id
  domain_name       = "docs.example.com"
  validation_type   = "cname-delegation"
}

data "azurerm_role_definition" "reader" {
  name = "Reader"
}

output "reader_role" {
  value = data.azurerm_role_definition.reader.id
}

output "hub_namespace" {
  value = basename(azurerm_eventhub.orders.namespace_id)
}

data "azurerm_virtual_machine" "jump" {
  name                = "jump"
  resource_group_name = "shop"
}

resource "azurerm_virtual_machine_packet_capture" "jump" {
  name                                = "jump"
  network_watcher_id                  = "/subscriptions/${data.azurerm_client_config.current.subscription_id}/resourceGroups/NetworkWatcherRG/providers/Microsoft.Network/networkWatchers/NetworkWatcher_westeurope"
  virtual_machine_id                  = data.azurerm_virtual_machine.jump.id
  maximum_capture_duration_in_seconds = 600

  storage_location {
    file_path = "/var/captures/jump.cap"
  }
}

data "azurerm_nginx_configuration" "edge" {
  nginx_deployment_id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Nginx.NginxPlus/nginxDeployments/edge"
}

output "protected_files" {
  value     = data.azurerm_nginx_configuration.edge.protected_file[*].content
  sensitive = true
}
