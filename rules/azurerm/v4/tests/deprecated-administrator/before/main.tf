resource "azurerm_sql_active_directory_administrator" "orders" {
  server_name         = "orders"
  resource_group_name = "shop"
  login               = "database-admins"
  object_id           = "00000000-0000-0000-0000-000000000001"
  tenant_id           = "00000000-0000-0000-0000-000000000002"
}
