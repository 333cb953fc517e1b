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

variable "emails" {
  type    = list(string)
  default = null
}

variable "secret" {
  type      = string
  sensitive = true
}

resource "cloudflare_access_application" "wiki" {
  account_id = var.account_id
  name       = "wiki"
  domain     = "wiki.example.com"
}

resource "cloudflare_access_policy" "staff" {
  account_id     = var.account_id
  application_id = cloudflare_access_application.wiki.id
  name           = "staff"
  decision       = "allow"
  precedence     = 2

  include {
    email = var.emails
    group = [cloudflare_access_group.developers.id]
  }
}

# The monitor has no browser.
resource "cloudflare_zero_trust_access_policy" "monitor" {
  application_id = cloudflare_access_application.wiki.id
  name           = "monitor"
  decision       = "bypass"
  precedence     = 1

  include {
    ip = ["192.0.2.0/24"]
  }
}

resource "cloudflare_access_group" "developers" {
  account_id = var.account_id
  name       = "developers"

  include {
    email_domain = ["example.com", "example.org"]

    github {
      name                 = "example"
      teams                = ["web", "ops"]
      identity_provider_id = "github"
    }
  }

  require {
    certificate = true
  }
}

resource "cloudflare_tunnel" "office" {
  account_id = var.account_id
  name       = "office"
  secret     = var.secret
}

resource "cloudflare_tunnel_config" "office" {
  account_id = var.account_id
  tunnel_id  = cloudflare_tunnel.office.id

  config {
    origin_request {
      keep_alive_timeout = "1m30s"
    }

    ingress_rule {
      service = "http_status:404"
    }
  }
}

resource "cloudflare_device_settings_policy" "everyone" {
  account_id  = var.account_id
  name        = "default"
  description = "default"
  default     = true
}

resource "cloudflare_split_tunnel" "printers" {
  account_id = var.account_id
  mode       = "exclude"

  tunnels {
    address = "192.168.0.0/16"
  }
}

resource "cloudflare_teams_list" "hosts" {
  account_id = var.account_id
  name       = "hosts"
  type       = "DOMAIN"
  items      = ["a.example.com"]

  items_with_description {
    value       = "b.example.com"
    description = "legacy"
  }
}

output "tunnel" {
  value     = { target = cloudflare_tunnel.office.cname, token = cloudflare_tunnel.office.tunnel_token }
  sensitive = true
}
