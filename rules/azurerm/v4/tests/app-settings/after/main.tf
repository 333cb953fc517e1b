terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 4.74"
    }
  }
}

variable "image" {
  type    = string
  default = "shop/web"
}

variable "optional_image" {
  type    = string
  default = null
}

variable "registry_url" {
  type    = string
  default = "https://registry.example.com"
}

locals {
  providers = "/subscriptions/00000000-0000-0000-0000-000000000001/resourceGroups/rg/providers"
}

resource "azurerm_linux_web_app" "container" {
  name                = "container"
  resource_group_name = "rg"
  location            = "westeurope"
  service_plan_id     = replace("${local.providers}/Microsoft.Web/serverfarms/plan", "Microsoft.Web/serverfarms", "Microsoft.Web/serverFarms")

  app_settings = {
    MODE = "live"
  }

  site_config {
    application_stack {
      docker_image_name        = "${replace(var.image, "/^[^/]*[.:][^/]*[/]/", "")}:1"
      docker_registry_url      = "https://registry.example.com"
      docker_registry_username = "pull"
      docker_registry_password = "example"
    }

    cors {
    }
  }
}

resource "azurerm_linux_web_app" "code" {
  name                = "code"
  resource_group_name = "rg"
  location            = "westeurope"
  service_plan_id     = replace("${local.providers}/Microsoft.Web/serverfarms/plan", "Microsoft.Web/serverfarms", "Microsoft.Web/serverFarms")
  app_settings        = { DOCKER_REGISTRY_SERVER_URL = "https://registry.example.com" }

  site_config {
    application_stack {
      node_version = "18-lts"
    }
  }
}

resource "azurerm_linux_web_app_slot" "container" {
  name           = "container"
  app_service_id = "${local.providers}/Microsoft.Web/sites/app"

  app_settings = {
    MODE = "live"
  }

  site_config {
    application_stack {
      docker_image_name        = "${replace(var.image, "/^[^/]*[.:][^/]*[/]/", "")}:1"
      docker_registry_url      = "https://registry.example.com"
      docker_registry_username = "pull"
      docker_registry_password = "example"
    }

    cors {
    }
  }
}

resource "azurerm_linux_web_app_slot" "code" {
  name           = "code"
  app_service_id = "${local.providers}/Microsoft.Web/sites/app"
  app_settings   = { DOCKER_REGISTRY_SERVER_URL = "https://registry.example.com" }

  site_config {
    application_stack {
      node_version = "18-lts"
    }
  }
}

resource "azurerm_windows_web_app" "container" {
  name                = "container"
  resource_group_name = "rg"
  location            = "westeurope"
  service_plan_id     = replace("${local.providers}/Microsoft.Web/serverfarms/plan", "Microsoft.Web/serverfarms", "Microsoft.Web/serverFarms")

  app_settings = {
    MODE = "live"
  }

  site_config {
    application_stack {
      docker_image_name        = "shop/web:1"
      docker_registry_url      = "https://index.docker.io"
      docker_registry_username = "pull"
      docker_registry_password = "example"
    }

    cors {
    }
  }
}

resource "azurerm_windows_web_app" "code" {
  name                = "code"
  resource_group_name = "rg"
  location            = "westeurope"
  service_plan_id     = replace("${local.providers}/Microsoft.Web/serverfarms/plan", "Microsoft.Web/serverfarms", "Microsoft.Web/serverFarms")
  app_settings        = { DOCKER_REGISTRY_SERVER_URL = "https://registry.example.com" }

  site_config {
    application_stack {
      node_version = "~18"
    }
  }
}

resource "azurerm_windows_web_app_slot" "container" {
  name           = "container"
  app_service_id = "${local.providers}/Microsoft.Web/sites/app"

  app_settings = {
    MODE = "live"
  }

  site_config {
    application_stack {
      docker_image_name        = "shop/web:1"
      docker_registry_url      = "https://index.docker.io"
      docker_registry_username = "pull"
      docker_registry_password = "example"
    }

    cors {
    }
  }
}

resource "azurerm_windows_web_app_slot" "code" {
  name           = "code"
  app_service_id = "${local.providers}/Microsoft.Web/sites/app"
  app_settings   = { DOCKER_REGISTRY_SERVER_URL = "https://registry.example.com" }

  site_config {
    application_stack {
      node_version = "~18"
    }
  }
}

resource "azurerm_linux_function_app" "main" {
  name                          = "functions"
  resource_group_name           = "rg"
  location                      = "westeurope"
  service_plan_id               = replace("${local.providers}/Microsoft.Web/serverfarms/plan", "Microsoft.Web/serverfarms", "Microsoft.Web/serverFarms")
  storage_account_name          = "functions"
  storage_uses_managed_identity = true

  site_config {
    cors {
    }
  }
}

resource "azurerm_linux_function_app_slot" "main" {
  name                          = "functions"
  function_app_id               = "${local.providers}/Microsoft.Web/sites/app"
  storage_account_name          = "functions"
  storage_uses_managed_identity = true

  site_config {
    cors {
    }
  }
}

resource "azurerm_windows_function_app" "main" {
  name                          = "functions"
  resource_group_name           = "rg"
  location                      = "westeurope"
  service_plan_id               = replace("${local.providers}/Microsoft.Web/serverfarms/plan", "Microsoft.Web/serverfarms", "Microsoft.Web/serverFarms")
  storage_account_name          = "functions"
  storage_uses_managed_identity = true

  site_config {
    cors {
    }
  }
}

resource "azurerm_windows_function_app_slot" "main" {
  name                          = "functions"
  function_app_id               = "${local.providers}/Microsoft.Web/sites/app"
  storage_account_name          = "functions"
  storage_uses_managed_identity = true

  site_config {
    cors {
    }
  }
}

resource "azurerm_linux_web_app" "either" {
  name                = "either"
  resource_group_name = "rg"
  location            = "westeurope"
  service_plan_id     = replace("${local.providers}/Microsoft.Web/serverfarms/plan", "Microsoft.Web/serverfarms", "Microsoft.Web/serverFarms")
  app_settings        = {}

  site_config {
    application_stack {
      docker_image_name   = var.optional_image == null ? null : "${replace(var.optional_image, "/^[^/]*[.:][^/]*[/]/", "")}:${var.optional_image == null ? null : "1"}"
      docker_registry_url = var.optional_image == null ? null : "https://${try(regex("^([^/]*[.:][^/]*)/", var.optional_image)[0], "index.docker.io")}"
      node_version        = var.optional_image == null ? "18-lts" : null
    }
  }
}

resource "azurerm_linux_web_app_slot" "either" {
  name           = "either"
  app_service_id = "${local.providers}/Microsoft.Web/sites/app"
  app_settings   = {}

  site_config {
    application_stack {
      docker_image_name   = var.optional_image == null ? null : "${replace(var.optional_image, "/^[^/]*[.:][^/]*[/]/", "")}:${var.optional_image == null ? null : "1"}"
      docker_registry_url = var.optional_image == null ? null : "https://${try(regex("^([^/]*[.:][^/]*)/", var.optional_image)[0], "index.docker.io")}"
      node_version        = var.optional_image == null ? "18-lts" : null
    }
  }
}

resource "azurerm_windows_web_app" "either" {
  name                = "either"
  resource_group_name = "rg"
  location            = "westeurope"
  service_plan_id     = replace("${local.providers}/Microsoft.Web/serverfarms/plan", "Microsoft.Web/serverfarms", "Microsoft.Web/serverFarms")
  app_settings        = {}

  site_config {
    application_stack {
      docker_image_name   = var.optional_image == null ? null : "${var.optional_image}:${var.optional_image == null ? null : "1"}"
      node_version        = var.optional_image == null ? "~18" : null
      docker_registry_url = var.optional_image != null ? "https://index.docker.io" : null
    }
  }
}

resource "azurerm_windows_web_app_slot" "either" {
  name           = "either"
  app_service_id = "${local.providers}/Microsoft.Web/sites/app"
  app_settings   = {}

  site_config {
    application_stack {
      docker_image_name   = var.optional_image == null ? null : "${var.optional_image}:${var.optional_image == null ? null : "1"}"
      node_version        = var.optional_image == null ? "~18" : null
      docker_registry_url = var.optional_image != null ? "https://index.docker.io" : null
    }
  }
}
