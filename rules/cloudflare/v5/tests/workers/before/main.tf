terraform {
  required_providers {
    cloudflare = {
      source  = "cloudflare/cloudflare"
      version = "~> 4.0"
    }
  }
}

variable "account_id" {
  type = string
}

variable "secrets" {
  type = map(string)
}

variable "cache_id" {
  type    = string
  default = null
}

resource "cloudflare_worker_script" "api" {
  account_id = var.account_id
  name       = "api"
  content    = "export default {}"
  module     = true

  plain_text_binding {
    name = "STAGE"
    text = "live"
  }

  dynamic "kv_namespace_binding" {
    for_each = var.cache_id == null ? [] : [var.cache_id]
    content {
      name         = "CACHE"
      namespace_id = kv_namespace_binding.value
    }
  }
}

resource "cloudflare_worker_secret" "api" {
  for_each = var.secrets

  account_id  = var.account_id
  script_name = cloudflare_worker_script.api.name
  name        = each.key
  secret_text = each.value
}

resource "cloudflare_pages_project" "docs" {
  account_id        = var.account_id
  name              = "docs"
  production_branch = "main"

  deployment_configs {
    production {
      environment_variables = { STAGE = "live" }
      secrets               = var.secrets
    }
  }
}

data "cloudflare_api_token_permission_groups" "all" {}

resource "cloudflare_api_token" "dns" {
  name = "dns"

  policy {
    permission_groups = [data.cloudflare_api_token_permission_groups.all.zone["DNS Write"]]
    resources = {
      "com.cloudflare.api.account.${var.account_id}" = jsonencode({ "com.cloudflare.api.account.zone.*" = "*" })
    }
  }
}
