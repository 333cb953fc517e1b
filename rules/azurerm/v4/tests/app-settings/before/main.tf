terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 3.62"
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
  service_plan_id     = "${local.providers}/Microsoft.Web/serverfarms/plan"

  app_settings = {
    DOCKER_REGISTRY_SERVER_URL      = "https://registry.example.com"
    DOCKER_REGISTRY_SERVER_USERNAME = "pull"
    DOCKER_REGISTRY_SERVER_PASSWORD = "example"
    MODE                            = "live"
  }

  site_config {
    application_stack {
      docker_image     = var.image
      docker_image_tag = "1"
    }

    cors {
      allowed_origins = []
    }
  }
}

resource "azurerm_linux_web_app" "code" {
  name                = "code"
  resource_group_name = "rg"
  location            = "westeurope"
  service_plan_id     = "${local.providers}/Microsoft.Web/serverfarms/plan"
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
    DOCKER_REGISTRY_SERVER_URL      = "https://registry.example.com"
    DOCKER_REGISTRY_SERVER_USERNAME = "pull"
    DOCKER_REGISTRY_SERVER_PASSWORD = "example"
    MODE                            = "live"
  }

  site_config {
    application_stack {
      docker_image     = var.image
      docker_image_tag = "1"
    }

    cors {
      allowed_origins = []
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
  service_plan_id     = "${local.providers}/Microsoft.Web/serverfarms/plan"

  app_settings = {
    DOCKER_REGISTRY_SERVER_URL      = "https://registry.example.com"
    DOCKER_REGISTRY_SERVER_USERNAME = "pull"
    DOCKER_REGISTRY_SERVER_PASSWORD = "example"
    MODE                            = "live"
  }

  site_config {
    application_stack {
      docker_container_name = "shop/web"
      docker_container_tag  = "1"
    }

    cors {
      allowed_origins = []
    }
  }
}

resource "azurerm_windows_web_app" "code" {
  name                = "code"
  resource_group_name = "rg"
  location            = "westeurope"
  service_plan_id     = "${local.providers}/Microsoft.Web/serverfarms/plan"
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
    DOCKER_REGISTRY_SERVER_URL      = "https://registry.example.com"
    DOCKER_REGISTRY_SERVER_USERNAME = "pull"
    DOCKER_REGISTRY_SERVER_PASSWORD = "example"
    MODE                            = "live"
  }

  site_config {
    application_stack {
      docker_container_name = "shop/web"
      docker_container_tag  = "1"
    }

    cors {
      allowed_origins = []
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
  service_plan_id               = "${local.providers}/Microsoft.Web/serverfarms/plan"
  storage_account_name          = "functions"
  storage_uses_managed_identity = true

  site_config {
    cors {
      allowed_origins = []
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
      allowed_origins = []
    }
  }
}

resource "azurerm_windows_function_app" "main" {
  name                          = "functions"
  resource_group_name           = "rg"
  location                      = "westeurope"
  service_plan_id               = "${local.providers}/Microsoft.Web/serverfarms/plan"
  storage_account_name          = "functions"
  storage_uses_managed_identity = true

  site_config {
    cors {
      allowed_origins = []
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
      allowed_origins = []
    }
  }
}

resource "azurerm_linux_web_app" "either" {
  name                = "either"
  resource_group_name = "rg"
  location            = "westeurope"
  service_plan_id     = "${local.providers}/Microsoft.Web/serverfarms/plan"
  app_settings        = { DOCKER_REGISTRY_SERVER_URL = var.registry_url }

  site_config {
    application_stack {
      docker_image     = var.optional_image
      docker_image_tag = var.optional_image == null ? null : "1"
      node_version     = var.optional_image == null ? "18-lts" : null
    }
  }
}

resource "azurerm_linux_web_app_slot" "either" {
  name           = "either"
  app_service_id = "${local.providers}/Microsoft.Web/sites/app"
  app_settings   = { DOCKER_REGISTRY_SERVER_URL = var.registry_url }

  site_config {
    application_stack {
      docker_image     = var.optional_image
      docker_image_tag = var.optional_image == null ? null : "1"
      node_version     = var.optional_image == null ? "18-lts" : null
    }
  }
}

resource "azurerm_windows_web_app" "either" {
  name                = "either"
  resource_group_name = "rg"
  location            = "westeurope"
  service_plan_id     = "${local.providers}/Microsoft.Web/serverfarms/plan"
  app_settings        = { DOCKER_REGISTRY_SERVER_URL = var.registry_url }

  site_config {
    application_stack {
      docker_container_name = var.optional_image
      docker_container_tag  = var.optional_image == null ? null : "1"
      node_version          = var.optional_image == null ? "~18" : null
    }
  }
}

resource "azurerm_windows_web_app_slot" "either" {
  name           = "either"
  app_service_id = "${local.providers}/Microsoft.Web/sites/app"
  app_settings   = { DOCKER_REGISTRY_SERVER_URL = var.registry_url }

  site_config {
    application_stack {
      docker_container_name = var.optional_image
      docker_container_tag  = var.optional_image == null ? null : "1"
      node_version          = var.optional_image == null ? "~18" : null
    }
  }
}
