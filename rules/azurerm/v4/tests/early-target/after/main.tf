resource "azurerm_kusto_cluster" "main" {
  name                = "events"
  resource_group_name = "data"
  location            = "westeurope"

  language_extensions {
    name  = "R"
    image = "R"
  }

  sku {
    name = "Standard_D13_v2"
  }
}
