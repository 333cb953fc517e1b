resource "azurerm_automation_schedule" "patching" {
  name                    = "patching"
  resource_group_name     = "operations"
  automation_account_name = "operations"
  frequency               = "Month"

  monthly_occurrence {
    day        = "Monday"
    occurrence = 1
  }

  monthly_occurrence {
    day        = "Monday"
    occurrence = 3
  }
}

resource "azurerm_postgresql_flexible_server" "archive" {
  name                = "archive"
  resource_group_name = "operations"
  location            = "westeurope"
  storage_mb          = var.storage_mb
}

# Only a few late 3.x releases take this size, so it cannot be validated as a literal.
variable "storage_mb" {
  default = 33554432
}
