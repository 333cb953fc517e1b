terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 2.99"
    }
  }
}

import {
  to = azurerm_automation_webhook.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Automation/automationAccounts/a/webhooks/a"
}

import {
  to = azurerm_communication_service.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Communication/CommunicationServices/a"
}

import {
  to = azurerm_container_registry_webhook.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.ContainerRegistry/registries/a/webhooks/a"
}

import {
  to = azurerm_custom_provider.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.CustomProviders/resourceproviders/a"
}

import {
  to = azurerm_databox_edge_order.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.DataBoxEdge/dataBoxEdgeDevices/a/orders/default"
}

import {
  to = azurerm_databricks_workspace_customer_managed_key.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Databricks/customerMangagedKey/a"
}

import {
  to = azurerm_dns_a_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnszones/example.com/A/a"
}

import {
  to = azurerm_dns_aaaa_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnszones/example.com/AAAA/a"
}

import {
  to = azurerm_dns_caa_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnszones/example.com/CAA/a"
}

import {
  to = azurerm_dns_cname_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnszones/example.com/CNAME/a"
}

import {
  to = azurerm_dns_mx_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnszones/example.com/MX/a"
}

import {
  to = azurerm_dns_ns_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnszones/example.com/NS/a"
}

import {
  to = azurerm_dns_ptr_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnszones/example.com/PTR/a"
}

import {
  to = azurerm_dns_srv_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnszones/example.com/SRV/a"
}

import {
  to = azurerm_dns_txt_record.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnszones/example.com/TXT/a"
}

import {
  to = azurerm_dns_zone.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/dnszones/a"
}

import {
  to = azurerm_frontdoor_rules_engine.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Network/frontdoors/a/rulesengines/a"
}

import {
  to = azurerm_iot_security_solution.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Security/IoTSecuritySolutions/a"
}

import {
  to = azurerm_iotcentral_application.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.IoTCentral/ioTApps/a"
}

import {
  to = azurerm_iotcentral_application_network_rule_set.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.IoTCentral/ioTApps/a"
}

import {
  to = azurerm_iothub.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/IotHubs/a"
}

import {
  to = azurerm_iothub_certificate.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/IotHubs/a/Certificates/a"
}

import {
  to = azurerm_iothub_consumer_group.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/IotHubs/a/eventHubEndpoints/a/ConsumerGroups/a"
}

import {
  to = azurerm_iothub_endpoint_eventhub.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/IotHubs/a/Endpoints/a"
}

import {
  to = azurerm_iothub_endpoint_servicebus_queue.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/IotHubs/a/Endpoints/a"
}

import {
  to = azurerm_iothub_endpoint_servicebus_topic.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/IotHubs/a/Endpoints/a"
}

import {
  to = azurerm_iothub_endpoint_storage_container.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/IotHubs/a/Endpoints/a"
}

import {
  to = azurerm_iothub_enrichment.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/IotHubs/a/Enrichments/a"
}

import {
  to = azurerm_iothub_fallback_route.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/IotHubs/a/FallbackRoute/a"
}

import {
  to = azurerm_iothub_file_upload.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/IotHubs/a"
}

import {
  to = azurerm_iothub_route.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/IotHubs/a/Routes/a"
}

import {
  to = azurerm_iothub_shared_access_policy.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Devices/IotHubs/a/IotHubKeys/a"
}

import {
  to = azurerm_kusto_attached_database_configuration.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/Clusters/a/AttachedDatabaseConfigurations/a"
}

import {
  to = azurerm_kusto_cluster.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/Clusters/a"
}

import {
  to = azurerm_kusto_cluster_customer_managed_key.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/Clusters/a"
}

import {
  to = azurerm_kusto_cluster_principal_assignment.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/Clusters/a/PrincipalAssignments/a"
}

import {
  to = azurerm_kusto_database.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/Clusters/a/Databases/a"
}

import {
  to = azurerm_kusto_database_principal_assignment.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/Clusters/a/Databases/a/PrincipalAssignments/a"
}

import {
  to = azurerm_kusto_eventgrid_data_connection.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/Clusters/a/Databases/a/DataConnections/a"
}

import {
  to = azurerm_kusto_eventhub_data_connection.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/Clusters/a/Databases/a/DataConnections/a"
}

import {
  to = azurerm_kusto_iothub_data_connection.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/Clusters/a/Databases/a/DataConnections/a"
}

import {
  to = azurerm_kusto_script.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Kusto/Clusters/a/Databases/a/Scripts/a"
}

import {
  to = azurerm_log_analytics_cluster_customer_managed_key.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.OperationalInsights/clusters/a/CMK"
}

import {
  to = azurerm_log_analytics_data_export_rule.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.OperationalInsights/workspaces/a/dataexports/a"
}

import {
  to = azurerm_media_asset.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaservices/a/assets/a"
}

import {
  to = azurerm_media_asset_filter.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaservices/a/assets/a/assetFilters/a"
}

import {
  to = azurerm_media_content_key_policy.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaservices/a/contentkeypolicies/a"
}

import {
  to = azurerm_media_job.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaservices/a/transforms/a/jobs/a"
}

import {
  to = azurerm_media_live_event.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaservices/a/liveevents/a"
}

import {
  to = azurerm_media_live_event_output.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaservices/a/liveevents/a/liveoutputs/a"
}

import {
  to = azurerm_media_services_account.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaservices/a"
}

import {
  to = azurerm_media_streaming_endpoint.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaservices/a/streamingendpoints/a"
}

import {
  to = azurerm_media_streaming_locator.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaservices/a/streaminglocators/a"
}

import {
  to = azurerm_media_streaming_policy.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaservices/a/streamingpolicies/a"
}

import {
  to = azurerm_media_transform.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Media/mediaservices/a/transforms/a"
}

import {
  to = azurerm_monitor_autoscale_setting.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Insights/autoscaleSettings/a"
}

import {
  to = azurerm_monitor_smart_detector_alert_rule.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AlertsManagement/smartdetectoralertrules/a"
}

import {
  to = azurerm_postgresql_active_directory_administrator.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.DBforPostgreSQL/servers/a/administrators/activeDirectory"
}

import {
  to = azurerm_redis_cache.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Cache/Redis/a"
}

import {
  to = azurerm_redis_firewall_rule.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Cache/Redis/a/firewallRules/a"
}

import {
  to = azurerm_redis_linked_server.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Cache/Redis/a/linkedServers/a"
}

import {
  to = azurerm_sentinel_automation_rule.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.OperationalInsights/workspaces/a/providers/Microsoft.SecurityInsights/AutomationRules/a"
}

import {
  to = azurerm_servicebus_namespace_authorization_rule.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.ServiceBus/namespaces/a/AuthorizationRules/a"
}

import {
  to = azurerm_servicebus_namespace_network_rule_set.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.ServiceBus/namespaces/a/networkrulesets/default"
}

import {
  to = azurerm_spring_cloud_active_deployment.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/apps/a"
}

import {
  to = azurerm_spring_cloud_api_portal.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/apiPortals/a"
}

import {
  to = azurerm_spring_cloud_api_portal_custom_domain.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/apiPortals/a/domains/a"
}

import {
  to = azurerm_spring_cloud_app.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/apps/a"
}

import {
  to = azurerm_spring_cloud_app_cosmosdb_association.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/apps/a/bindings/a"
}

import {
  to = azurerm_spring_cloud_app_mysql_association.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/apps/a/bindings/a"
}

import {
  to = azurerm_spring_cloud_app_redis_association.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/apps/a/bindings/a"
}

import {
  to = azurerm_spring_cloud_build_deployment.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/apps/a/deployments/a"
}

import {
  to = azurerm_spring_cloud_build_pack_binding.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/buildServices/a/builders/a/buildPackBindings/a"
}

import {
  to = azurerm_spring_cloud_builder.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/buildServices/a/builders/a"
}

import {
  to = azurerm_spring_cloud_certificate.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/certificates/a"
}

import {
  to = azurerm_spring_cloud_configuration_service.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/configurationServices/a"
}

import {
  to = azurerm_spring_cloud_container_deployment.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/apps/a/deployments/a"
}

import {
  to = azurerm_spring_cloud_custom_domain.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/apps/a/domains/a"
}

import {
  to = azurerm_spring_cloud_gateway.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/gateways/a"
}

import {
  to = azurerm_spring_cloud_gateway_custom_domain.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/gateways/a/domains/a"
}

import {
  to = azurerm_spring_cloud_gateway_route_config.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/gateways/a/routeConfigs/a"
}

import {
  to = azurerm_spring_cloud_java_deployment.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/apps/a/deployments/a"
}

import {
  to = azurerm_spring_cloud_service.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a"
}

import {
  to = azurerm_spring_cloud_storage.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.AppPlatform/Spring/a/storages/a"
}

import {
  to = azurerm_sql_active_directory_administrator.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.SQL/servers/a/administrators/a"
}

import {
  to = azurerm_stream_analytics_function_javascript_uda.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/functions/a"
}

import {
  to = azurerm_stream_analytics_function_javascript_udf.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/functions/a"
}

import {
  to = azurerm_stream_analytics_job.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a"
}

import {
  to = azurerm_stream_analytics_output_blob.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_cosmosdb.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_eventhub.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_function.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_mssql.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_powerbi.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_servicebus_queue.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_servicebus_topic.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_synapse.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_output_table.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/outputs/a"
}

import {
  to = azurerm_stream_analytics_reference_input_blob.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/inputs/a"
}

import {
  to = azurerm_stream_analytics_reference_input_mssql.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/inputs/a"
}

import {
  to = azurerm_stream_analytics_stream_input_blob.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/inputs/a"
}

import {
  to = azurerm_stream_analytics_stream_input_eventhub.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/inputs/a"
}

import {
  to = azurerm_stream_analytics_stream_input_eventhub_v2.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/inputs/a"
}

import {
  to = azurerm_stream_analytics_stream_input_iothub.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.StreamAnalytics/streamingjobs/a/inputs/a"
}

import {
  to = azurerm_synapse_integration_runtime_azure.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Synapse/workspaces/a/integrationruntimes/a"
}

import {
  to = azurerm_synapse_integration_runtime_self_hosted.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Synapse/workspaces/a/integrationruntimes/a"
}

import {
  to = azurerm_synapse_linked_service.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.Synapse/workspaces/a/linkedservices/a"
}

import {
  to = azurerm_web_pubsub.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.SignalRService/WebPubSub/a"
}

import {
  to = azurerm_web_pubsub_hub.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.SignalRService/WebPubSub/a/hubs/a"
}

import {
  to = azurerm_web_pubsub_network_acl.main
  id = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers/Microsoft.SignalRService/WebPubSub/a"
}
