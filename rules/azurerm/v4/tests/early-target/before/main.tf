resource "azurerm_kusto_cluster" "main" {
  name                = "events"
  resource_group_name = "data"
  location            = "westeurope"
  language_extensions = ["R"]

  sku {
    name = "Standard_D13_v2"
  }
}
