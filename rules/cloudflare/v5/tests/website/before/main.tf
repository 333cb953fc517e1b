terraform {
  required_providers {
    cloudflare = {
      source  = "cloudflare/cloudflare"
      version = "~> 4.0"
    }
  }
}

provider "cloudflare" {
  api_hostname = "gateway.example.com"
}

variable "account_id" {
  type = string
}

variable "records" {
  type = map(object({ type = string, value = string, ttl = optional(number) }))
}

resource "cloudflare_zone" "shop" {
  account_id = var.account_id
  zone       = "example.com"
  plan       = "pro"
}

resource "cloudflare_zone_settings_override" "shop" {
  zone_id = cloudflare_zone.shop.id

  settings {
    # The origin has a certificate.
    ssl           = "strict"
    zero_rtt      = "on"
    universal_ssl = "on"

    security_header {
      enabled = true
      max_age = 86400
    }
  }

  lifecycle {
    ignore_changes = [settings[0].security_header[0].max_age]
  }
}

resource "cloudflare_record" "all" {
  for_each = var.records

  zone_id    = cloudflare_zone.shop.id
  name       = each.key
  type       = each.value.type
  value      = each.value.value
  ttl        = each.value.ttl
  depends_on = [cloudflare_zone_settings_override.shop]
}

resource "cloudflare_record" "sip" {
  zone_id = cloudflare_zone.shop.id
  name    = "_sip._tcp"
  type    = "SRV"

  data {
    priority = 10
    weight   = 5
    port     = 5060
    target   = "sip.example.com"
  }
}

resource "cloudflare_argo" "shop" {
  zone_id        = cloudflare_zone.shop.id
  smart_routing  = "on"
  tiered_caching = "on"
}

resource "cloudflare_tiered_cache" "shop" {
  zone_id    = cloudflare_zone.shop.id
  cache_type = "generic"
}

resource "cloudflare_page_rule" "assets" {
  zone_id = cloudflare_zone.shop.id
  target  = "${cloudflare_zone.shop.zone}/assets/*"

  actions {
    always_use_https = false

    cache_ttl_by_status {
      codes = "200-299"
      ttl   = 3600
    }
  }
}

resource "cloudflare_healthcheck" "database" {
  zone_id = cloudflare_zone.shop.id
  name    = "database"
  address = "db.example.com"
  type    = "TCP"
  port    = 5432
}

data "cloudflare_zones" "staging" {
  filter {
    match = "^staging\\."
  }
}

output "plan" {
  value = cloudflare_zone.shop.plan
}

output "hosts" {
  value = [for record in cloudflare_record.all : record.hostname]
}

output "staging_zones" {
  value = data.cloudflare_zones.staging.zones[*].id
}
