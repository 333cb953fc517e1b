terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 3.62"
    }
  }
}

import {
  to = azurerm_automation_webhook.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Automation/automationAccounts/a/webHooks/a"
}

import {
  to = azurerm_communication_service.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Communication/communicationServices/a"
}

import {
  to = azurerm_container_registry_webhook.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.ContainerRegistry/registries/a/webHooks/a"
}

import {
  to = azurerm_custom_provider.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.CustomProviders/resourceProviders/a"
}

import {
  to = azurerm_databox_edge_order.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.DataBoxEdge/dataBoxEdgeDevices/a"
}

import {
  to = azurerm_databricks_workspace_customer_managed_key.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Databricks/workspaces/a"
}

import {
  to = azurerm_dns_a_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnsZones/example.com/A/a"
}

import {
  to = azurerm_dns_aaaa_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnsZones/example.com/AAAA/a"
}

import {
  to = azurerm_dns_caa_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnsZones/example.com/CAA/a"
}

import {
  to = azurerm_dns_cname_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnsZones/example.com/CNAME/a"
}

import {
  to = azurerm_dns_mx_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnsZones/example.com/MX/a"
}

import {
  to = azurerm_dns_ns_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnsZones/example.com/NS/a"
}

import {
  to = azurerm_dns_ptr_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnsZones/example.com/PTR/a"
}

import {
  to = azurerm_dns_srv_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnsZones/example.com/SRV/a"
}

import {
  to = azurerm_dns_txt_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnsZones/example.com/TXT/a"
}

import {
  to = azurerm_dns_zone.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnsZones/a"
}

import {
  to = azurerm_frontdoor_rules_engine.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/frontdoors/a/rulesEngines/a"
}

import {
  to = azurerm_iot_security_solution.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Security/iotSecuritySolutions/a"
}

import {
  to = azurerm_iotcentral_application.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.IoTCentral/iotApps/a"
}

import {
  to = azurerm_iotcentral_application_network_rule_set.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.IoTCentral/iotApps/a"
}

import {
  to = azurerm_iothub.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/iotHubs/a"
}

import {
  to = azurerm_iothub_certificate.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/iotHubs/a/certificates/a"
}

import {
  to = azurerm_iothub_consumer_group.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/iotHubs/a/eventHubEndpoints/a/consumerGroups/a"
}

import {
  to = azurerm_iothub_endpoint_eventhub.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/iotHubs/a/endpoints/a"
}

import {
  to = azurerm_iothub_endpoint_servicebus_queue.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/iotHubs/a/endpoints/a"
}

import {
  to = azurerm_iothub_endpoint_servicebus_topic.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/iotHubs/a/endpoints/a"
}

import {
  to = azurerm_iothub_endpoint_storage_container.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/iotHubs/a/endpoints/a"
}

import {
  to = azurerm_iothub_enrichment.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/iotHubs/a/enrichments/a"
}

import {
  to = azurerm_iothub_fallback_route.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/iotHubs/a/fallbackRoute/a"
}

import {
  to = azurerm_iothub_file_upload.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/iotHubs/a"
}

import {
  to = azurerm_iothub_route.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/iotHubs/a/routes/a"
}

import {
  to = azurerm_iothub_shared_access_policy.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/iotHubs/a/iotHubKeys/a"
}

import {
  to = azurerm_kusto_attached_database_configuration.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/clusters/a/attachedDatabaseConfigurations/a"
}

import {
  to = azurerm_kusto_cluster.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/clusters/a"
}

import {
  to = azurerm_kusto_cluster_customer_managed_key.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/clusters/a"
}

import {
  to = azurerm_kusto_cluster_principal_assignment.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/clusters/a/principalAssignments/a"
}

import {
  to = azurerm_kusto_database.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/clusters/a/databases/a"
}

import {
  to = azurerm_kusto_database_principal_assignment.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/clusters/a/databases/a/principalAssignments/a"
}

import {
  to = azurerm_kusto_eventgrid_data_connection.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/clusters/a/databases/a/dataConnections/a"
}

import {
  to = azurerm_kusto_eventhub_data_connection.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/clusters/a/databases/a/dataConnections/a"
}

import {
  to = azurerm_kusto_iothub_data_connection.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/clusters/a/databases/a/dataConnections/a"
}

import {
  to = azurerm_kusto_script.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/clusters/a/databases/a/scripts/a"
}

import {
  to = azurerm_log_analytics_cluster_customer_managed_key.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.OperationalInsights/clusters/a"
}

import {
  to = azurerm_log_analytics_data_export_rule.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.OperationalInsights/workspaces/a/dataExports/a"
}

import {
  to = azurerm_media_asset.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaServices/a/assets/a"
}

import {
  to = azurerm_media_asset_filter.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaServices/a/assets/a/assetFilters/a"
}

import {
  to = azurerm_media_content_key_policy.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaServices/a/contentKeyPolicies/a"
}

import {
  to = azurerm_media_job.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaServices/a/transforms/a/jobs/a"
}

import {
  to = azurerm_media_live_event.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaServices/a/liveEvents/a"
}

import {
  to = azurerm_media_live_event_output.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaServices/a/liveEvents/a/liveOutputs/a"
}

import {
  to = azurerm_media_services_account.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaServices/a"
}

import {
  to = azurerm_media_streaming_endpoint.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaServices/a/streamingEndpoints/a"
}

import {
  to = azurerm_media_streaming_locator.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaServices/a/streamingLocators/a"
}

import {
  to = azurerm_media_streaming_policy.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaServices/a/streamingPolicies/a"
}

import {
  to = azurerm_media_transform.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaServices/a/transforms/a"
}

import {
  to = azurerm_monitor_autoscale_setting.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Insights/autoScaleSettings/a"
}

import {
  to = azurerm_monitor_smart_detector_alert_rule.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AlertsManagement/smartDetectorAlertRules/a"
}

import {
  to = azurerm_postgresql_active_directory_administrator.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.DBforPostgreSQL/servers/a"
}

import {
  to = azurerm_redis_cache.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Cache/redis/a"
}

import {
  to = azurerm_redis_firewall_rule.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Cache/redis/a/firewallRules/a"
}

import {
  to = azurerm_redis_linked_server.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Cache/redis/a/linkedServers/a"
}

import {
  to = azurerm_sentinel_automation_rule.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.OperationalInsights/workspaces/a/providers/Microsoft.SecurityInsights/automationRules/a"
}

import {
  to = azurerm_servicebus_namespace_authorization_rule.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.ServiceBus/namespaces/a/authorizationRules/a"
}

import {
  to = azurerm_servicebus_namespace_network_rule_set.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.ServiceBus/namespaces/a"
}

import {
  to = azurerm_spring_cloud_active_deployment.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/apps/a"
}

import {
  to = azurerm_spring_cloud_api_portal.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/apiPortals/a"
}

import {
  to = azurerm_spring_cloud_api_portal_custom_domain.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/apiPortals/a/domains/a"
}

import {
  to = azurerm_spring_cloud_app.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/apps/a"
}

import {
  to = azurerm_spring_cloud_app_cosmosdb_association.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/apps/a/bindings/a"
}

import {
  to = azurerm_spring_cloud_app_mysql_association.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/apps/a/bindings/a"
}

import {
  to = azurerm_spring_cloud_app_redis_association.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/apps/a/bindings/a"
}

import {
  to = azurerm_spring_cloud_build_deployment.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/apps/a/deployments/a"
}

import {
  to = azurerm_spring_cloud_build_pack_binding.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/buildServices/a/builders/a/buildPackBindings/a"
}

import {
  to = azurerm_spring_cloud_builder.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/buildServices/a/builders/a"
}

import {
  to = azurerm_spring_cloud_certificate.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/certificates/a"
}

import {
  to = azurerm_spring_cloud_configuration_service.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/configurationServices/a"
}

import {
  to = azurerm_spring_cloud_container_deployment.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/apps/a/deployments/a"
}

import {
  to = azurerm_spring_cloud_custom_domain.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/apps/a/domains/a"
}

import {
  to = azurerm_spring_cloud_gateway.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/gateways/a"
}

import {
  to = azurerm_spring_cloud_gateway_custom_domain.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/gateways/a/domains/a"
}

import {
  to = azurerm_spring_cloud_gateway_route_config.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/gateways/a/routeConfigs/a"
}

import {
  to = azurerm_spring_cloud_java_deployment.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/apps/a/deployments/a"
}

import {
  to = azurerm_spring_cloud_service.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a"
}

import {
  to = azurerm_spring_cloud_storage.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/spring/a/storages/a"
}

import {
  to = azurerm_sql_active_directory_administrator.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Sql/servers/a/administrators/a"
}

import {
  to = azurerm_stream_analytics_function_javascript_uda.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/functions/a"
}

import {
  to = azurerm_stream_analytics_function_javascript_udf.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/functions/a"
}

import {
  to = azurerm_stream_analytics_job.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a"
}

import {
  to = azurerm_stream_analytics_output_blob.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_cosmosdb.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_eventhub.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_function.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_mssql.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_powerbi.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_servicebus_queue.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_servicebus_topic.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_synapse.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_table.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_reference_input_blob.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/inputs/a"
}

import {
  to = azurerm_stream_analytics_reference_input_mssql.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/inputs/a"
}

import {
  to = azurerm_stream_analytics_stream_input_blob.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/inputs/a"
}

import {
  to = azurerm_stream_analytics_stream_input_eventhub.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/inputs/a"
}

import {
  to = azurerm_stream_analytics_stream_input_eventhub_v2.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/inputs/a"
}

import {
  to = azurerm_stream_analytics_stream_input_iothub.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingJobs/a/inputs/a"
}

import {
  to = azurerm_synapse_integration_runtime_azure.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Synapse/workspaces/a/integrationRuntimes/a"
}

import {
  to = azurerm_synapse_integration_runtime_self_hosted.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Synapse/workspaces/a/integrationRuntimes/a"
}

import {
  to = azurerm_synapse_linked_service.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Synapse/workspaces/a/linkedServices/a"
}

import {
  to = azurerm_web_pubsub.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.SignalRService/webPubSub/a"
}

import {
  to = azurerm_web_pubsub_hub.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.SignalRService/webPubSub/a/hubs/a"
}

import {
  to = azurerm_web_pubsub_network_acl.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.SignalRService/webPubSub/a"
}
