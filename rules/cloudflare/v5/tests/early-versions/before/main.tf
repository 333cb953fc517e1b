terraform {
  required_providers {
    cloudflare = {
      source  = "cloudflare/cloudflare"
      version = "~> 4.0"
    }
  }
}

provider "cloudflare" {}

resource "cloudflare_record" "www" {
  zone_id = "0123456789abcdef0123456789abcdef"
  name    = "www"
  type    = "A"
  content = "192.0.2.1"
  ttl     = 300
}
