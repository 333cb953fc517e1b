import {
  to = azurerm_service_plan.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Web/serverFarms/plan"
}

import {
  to = azurerm_app_service_plan.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Web/serverFarms/plan"
}

import {
  to = azurerm_api_management_policy.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.ApiManagement/service/apim"
}

import {
  to = azurerm_api_management_api_policy.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.ApiManagement/service/apim/apis/parcels"
}

import {
  to = azurerm_api_management_api_operation_policy.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.ApiManagement/service/apim/apis/parcels/operations/list"
}

import {
  to = azurerm_api_management_product_policy.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.ApiManagement/service/apim/products/free"
}

import {
  to = azurerm_web_application_firewall_policy.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/applicationGatewayWebApplicationFirewallPolicies/waf"
}

import {
  to = azurerm_spring_cloud_accelerator.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/apps/applicationAccelerators/default"
}

import {
  to = azurerm_spring_cloud_customized_accelerator.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/apps/applicationAccelerators/default/customizedAccelerators/web"
}

import {
  to = azurerm_automanage_configuration.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AutoManage/configurationProfiles/servers"
}

import {
  to = azurerm_storage_blob_inventory_policy.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Storage/storageAccounts/data"
}

import {
  to = azurerm_application_insights_smart_detection_rule.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Insights/components/app/proactiveDetectionConfigs/slowpageloadtime"
}

import {
  to = azurerm_app_service_certificate_order.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.CertificateRegistration/certificateOrders/shop"
}

import {
  to = azurerm_automation_job_schedule.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Automation/automationAccounts/jobs/jobSchedules/00000000-0000-0000-0000-000000000002"
}

import {
  to = azurerm_management_group_subscription_association.main
  id = "/providers/Microsoft.Management/managementGroups/platform/subscriptions/00000000-0000-0000-0000-000000000001"
}

import {
  to = azurerm_data_factory_integration_runtime_azure.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.DataFactory/factories/etl/integrationRuntimes/main"
}

import {
  to = azurerm_data_factory_integration_runtime_azure_ssis.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.DataFactory/factories/etl/integrationRuntimes/main"
}

import {
  to = azurerm_data_factory_integration_runtime_self_hosted.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.DataFactory/factories/etl/integrationRuntimes/main"
}
