resource "azurerm_servicebus_namespace" "orders" {
  name                = "orders-namespace"
  location            = "westeurope"
  resource_group_name = "shop"
  sku                 = "Standard"
  minimum_tls_version = "1.2"
}

resource "azurerm_servicebus_namespace_network_rule_set" "orders" {
  namespace_id   = azurerm_servicebus_namespace.orders.id
  default_action = "Deny"
  ip_rules       = ["192.0.2.0/24"]
}

resource "azurerm_mssql_server" "orders" {
  name                         = "orders"
  location                     = "westeurope"
  resource_group_name          = "shop"
  version                      = "12.0"
  administrator_login          = "operator"
  administrator_login_password = "Not-a-real-passw0rd"
}

resource "azurerm_sql_active_directory_administrator" "orders" {
  server_name         = azurerm_mssql_server.orders.name
  resource_group_name = "shop"
  login               = "database-admins"
  object_id           = "00000000-0000-0000-0000-000000000001"
  tenant_id           = "00000000-0000-0000-0000-000000000002"
}
