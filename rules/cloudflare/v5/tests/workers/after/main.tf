terraform {
  required_providers {
    cloudflare = {
      source  = "cloudflare/cloudflare"
      version = "~> 5.22"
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

resource "cloudflare_workers_script" "api" {
  account_id  = var.account_id
  script_name = "api"
  content     = "export default {}"
  main_module = "worker.js"

  bindings = flatten([
    { type = "plain_text", name = "STAGE", text = "live" },
    var.cache_id != null ? [{ type = "kv_namespace", name = "CACHE", namespace_id = var.cache_id }] : [],
    [for key, value in var.secrets : { type = "secret_text", name = key, text = value }],
  ])
}

resource "cloudflare_pages_project" "docs" {
  account_id        = var.account_id
  name              = "docs"
  production_branch = "main"

  deployment_configs = {
    production = {
      env_vars  = merge({ STAGE = { type = "plain_text", value = "live" } }, { for variable, text in var.secrets : variable => { type = "secret_text", value = text } })
      fail_open = false
    }
  }
}

data "cloudflare_api_token_permission_groups_list" "all" {}

resource "cloudflare_api_token" "dns" {
  name = "dns"

  policies = [{
    permission_groups = [{ id = merge([for group in data.cloudflare_api_token_permission_groups_list.all.result : { (group.name) = group.id } if group.scopes[0] == "com.cloudflare.api.account.zone"]...)["DNS Write"] }]
    effect            = "allow"
    resources = jsonencode({
      "com.cloudflare.api.account.${var.account_id}" = { "com.cloudflare.api.account.zone.*" = "*" }
    })
  }]
}
