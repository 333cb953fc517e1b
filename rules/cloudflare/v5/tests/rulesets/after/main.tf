terraform {
  required_providers {
    cloudflare = {
      source  = "cloudflare/cloudflare"
      version = "~> 5.22"
    }
  }
}

variable "rules" {
  type = list(object({
    expression = string
    path       = optional(string)
    headers    = optional(map(string), {})
  }))
}

resource "cloudflare_ruleset" "rewrite" {
  zone_id = "0123456789abcdef0123456789abcdef"
  name    = "rewrite"
  kind    = "zone"
  phase   = "http_request_late_transform"

  rules = [for rules in var.rules : {
    action     = "rewrite"
    expression = rules.expression
    action_parameters = {
      uri = rules.path != null ? {
        path = {
          value = rules.path
        }
      } : null
      headers = length(rules.headers) > 0 ? { for key, value in rules.headers : key => { operation = "set", value = value } } : null
    }
  }]
}

resource "cloudflare_ruleset" "cache" {
  zone_id = "0123456789abcdef0123456789abcdef"
  name    = "cache"
  kind    = "zone"
  phase   = "http_request_cache_settings"

  # Campaign parameters must not split the cache.
  rules = [{
    action     = "set_cache_settings"
    expression = "true"
    action_parameters = {
      cache_key = {
        custom_key = {
          query_string = {
            exclude = { all = true }
          }
        }
      }
    }
  }]

  lifecycle {
    ignore_changes = [rules[0].action_parameters.cache]
  }
}

resource "cloudflare_list" "blocked" {
  account_id = "0123456789abcdef0123456789abcdef"
  name       = "blocked"
  kind       = "ip"

  items = [{
    comment = "scanner"
    ip      = "192.0.2.7"
  }]
}

resource "cloudflare_list" "moved" {
  account_id = "0123456789abcdef0123456789abcdef"
  name       = "moved"
  kind       = "redirect"

  items = [{
    redirect = {
      source_url       = "old.example.com/"
      target_url       = "https://example.com"
      subpath_matching = true
    }
  }]
}
