terraform {
  required_providers {
    cloudflare = {
      source  = "cloudflare/cloudflare"
      version = "~> 5.22"
    }
  }
}

provider "cloudflare" {
  base_url = "https://gateway.example.com/client/v4"
}

variable "account_id" {
  type = string
}

variable "records" {
  type = map(object({ type = string, value = string, ttl = optional(number) }))
}

resource "cloudflare_zone" "shop" {
  name = "example.com"
  account = {
    id = var.account_id
  }
}

resource "cloudflare_zone_subscription" "shop" {
  zone_id = cloudflare_zone.shop.id
  rate_plan = {
    id = "pro"
  }
}

resource "cloudflare_universal_ssl_setting" "shop" {
  zone_id = cloudflare_zone.shop.id
  enabled = true
}

# The origin has a certificate.
resource "cloudflare_zone_setting" "shop_ssl" {
  zone_id    = cloudflare_zone.shop.id
  setting_id = "ssl"
  value      = "strict"
}

resource "cloudflare_zone_setting" "shop_zero_rtt" {
  zone_id    = cloudflare_zone.shop.id
  setting_id = "0rtt"
  value      = "on"
}

resource "cloudflare_zone_setting" "shop_security_header" {
  zone_id    = cloudflare_zone.shop.id
  setting_id = "security_header"
  value = {
    strict_transport_security = {
      enabled = true
      max_age = 86400
    }
  }

  lifecycle {
    ignore_changes = [value.strict_transport_security.max_age]
  }
}

resource "cloudflare_dns_record" "all" {
  for_each = var.records

  zone_id    = cloudflare_zone.shop.id
  name       = each.key
  type       = each.value.type
  content    = each.value.value
  ttl        = coalesce(each.value.ttl, 1)
  depends_on = [cloudflare_universal_ssl_setting.shop, cloudflare_zone_setting.shop_ssl, cloudflare_zone_setting.shop_zero_rtt, cloudflare_zone_setting.shop_security_header]
}

resource "cloudflare_dns_record" "sip" {
  zone_id  = cloudflare_zone.shop.id
  name     = "_sip._tcp"
  type     = "SRV"
  ttl      = 1
  priority = 10

  data = {
    priority = 10
    weight   = 5
    port     = 5060
    target   = "sip.example.com"
  }
}

resource "cloudflare_argo_smart_routing" "shop" {
  zone_id = cloudflare_zone.shop.id
  value   = "on"
}

resource "cloudflare_argo_tiered_caching" "shop" {
  zone_id = cloudflare_argo_smart_routing.shop.zone_id
  value   = "on"
}

resource "cloudflare_tiered_cache" "shop" {
  zone_id = cloudflare_zone.shop.id
  value   = "off"
}

resource "cloudflare_argo_tiered_caching" "shop_tiered_caching" {
  zone_id = cloudflare_tiered_cache.shop.zone_id
  value   = "on"
}

resource "cloudflare_page_rule" "assets" {
  zone_id = cloudflare_zone.shop.id
  target  = "${cloudflare_zone.shop.name}/assets/*"
  status  = "active"

  actions = {
    cache_ttl_by_status = {
      "200-299" = 3600
    }
  }
}

resource "cloudflare_healthcheck" "database" {
  zone_id = cloudflare_zone.shop.id
  name    = "database"
  address = "db.example.com"
  type    = "TCP"
  tcp_config = {
    port = 5432
  }
}

data "cloudflare_zones" "staging" {
}

output "plan" {
  value = cloudflare_zone.shop.plan.legacy_id
}

output "hosts" {
  value = [for record in cloudflare_dns_record.all : record.name]
}

output "staging_zones" {
  value = [for zone in data.cloudflare_zones.staging.result : { id = zone.id, name = zone.name } if zone.paused == false && length(regexall("^staging\\.", zone.name)) > 0][*].id
}
