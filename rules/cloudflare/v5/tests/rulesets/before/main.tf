terraform {
  required_providers {
    cloudflare = {
      source  = "cloudflare/cloudflare"
      version = "~> 4.0"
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

  dynamic "rules" {
    for_each = var.rules
    content {
      action     = "rewrite"
      expression = rules.value.expression

      action_parameters {
        dynamic "uri" {
          for_each = rules.value.path == null ? [] : [rules.value.path]
          content {
            path {
              value = uri.value
            }
          }
        }

        dynamic "headers" {
          for_each = rules.value.headers
          content {
            name      = headers.key
            operation = "set"
            value     = headers.value
          }
        }
      }
    }
  }
}

resource "cloudflare_ruleset" "cache" {
  zone_id = "0123456789abcdef0123456789abcdef"
  name    = "cache"
  kind    = "zone"
  phase   = "http_request_cache_settings"

  # Campaign parameters must not split the cache.
  rules {
    action     = "set_cache_settings"
    expression = "true"

    action_parameters {
      cache_key {
        custom_key {
          query_string {
            exclude = ["*"]
          }
        }
      }
    }
  }

  lifecycle {
    ignore_changes = [rules[0].action_parameters[0].cache]
  }
}

resource "cloudflare_list" "blocked" {
  account_id = "0123456789abcdef0123456789abcdef"
  name       = "blocked"
  kind       = "ip"

  item {
    comment = "scanner"

    value {
      ip = "192.0.2.7/32"
    }
  }
}

resource "cloudflare_list" "moved" {
  account_id = "0123456789abcdef0123456789abcdef"
  name       = "moved"
  kind       = "redirect"

  item {
    value {
      redirect {
        source_url       = "old.example.com"
        target_url       = "https://example.com"
        subpath_matching = "enabled"
      }
    }
  }
}
