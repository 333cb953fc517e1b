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

variable "emails" {
  type    = list(string)
  default = null
}

variable "secret" {
  type      = string
  sensitive = true
}

resource "cloudflare_zero_trust_access_application" "wiki" {
  account_id                 = var.account_id
  name                       = "wiki"
  domain                     = "wiki.example.com"
  type                       = "self_hosted"
  http_only_cookie_attribute = false

  # The monitor has no browser.
  policies = [
    {
      name       = "monitor"
      decision   = "bypass"
      precedence = 1
      include    = [{ ip = { ip = "192.0.2.0/24" } }]
    },
    {
      name       = "staff"
      decision   = "allow"
      precedence = 2
      include = flatten([
        var.emails == null ? [] : [for item in var.emails : { email = { email = item } }],
        { group = { id = cloudflare_zero_trust_access_group.developers.id } },
      ])
    },
  ]
}

resource "cloudflare_zero_trust_access_group" "developers" {
  account_id = var.account_id
  name       = "developers"

  include = [
    { email_domain = { domain = "example.com" } },
    { email_domain = { domain = "example.org" } },
    { github_organization = { name = "example", team = "web", identity_provider_id = "github" } },
    { github_organization = { name = "example", team = "ops", identity_provider_id = "github" } },
  ]

  require = [{ certificate = {} }]
}

resource "cloudflare_zero_trust_tunnel_cloudflared" "office" {
  account_id    = var.account_id
  name          = "office"
  tunnel_secret = var.secret
}

resource "cloudflare_zero_trust_tunnel_cloudflared_config" "office" {
  account_id = var.account_id
  tunnel_id  = cloudflare_zero_trust_tunnel_cloudflared.office.id

  config = {
    origin_request = {
      keep_alive_timeout = 90
    }
    ingress = [{
      service = "http_status:404"
    }]
  }
}

resource "cloudflare_zero_trust_device_default_profile" "everyone" {
  account_id = var.account_id

  exclude = [{
    address = "192.168.0.0/16"
  }]
}

resource "cloudflare_zero_trust_list" "hosts" {
  account_id = var.account_id
  name       = "hosts"
  type       = "DOMAIN"
  items      = [{ value = "a.example.com" }, { value = "b.example.com", description = "legacy" }]
}

output "tunnel" {
  value     = { target = "${cloudflare_zero_trust_tunnel_cloudflared.office.id}.cfargotunnel.com", token = base64encode("{\"a\":\"${cloudflare_zero_trust_tunnel_cloudflared.office.account_id}\",\"t\":\"${cloudflare_zero_trust_tunnel_cloudflared.office.id}\",\"s\":\"${cloudflare_zero_trust_tunnel_cloudflared.office.tunnel_secret}\"}") }
  sensitive = true
}
