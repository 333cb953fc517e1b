terraform {
  required_providers {
    cloudflare = {
      source  = "cloudflare/cloudflare"
      version = "~> 4.0"
    }
  }
}

variable "policy_id" {
  type    = string
  default = null
}

resource "cloudflare_access_application" "launcher" {
  type                        = "app_launcher"
  options_preflight_bypass    = false
  same_site_cookie_attribute  = "lax"
  service_auth_401_redirect   = false
  skip_interstitial           = false
  enable_binding_cookie       = false
  http_only_cookie_attribute  = true
  self_hosted_domains         = []
  app_launcher_visible        = false
  allow_authenticate_via_warp = false

  cors_headers {}
  destinations {}

  landing_page_design {
    title = "Welcome"
  }
}

resource "cloudflare_access_application" "oidc" {
  type = "saas"

  saas_app {
    auth_type = "oidc"

    hybrid_and_implicit_options {
      return_id_token_from_authorization_endpoint = true
    }

    custom_claim {
      source {
        name = "team"
      }
    }

    refresh_token_options {
      lifetime = "30d"
    }
  }
}

resource "cloudflare_access_policy" "reusable" {
  account_id       = "0123456789abcdef0123456789abcdef"
  application_id   = null
  name             = "everyone"
  decision         = "allow"
  session_duration = "8h"

  include {
    everyone = true
  }
}

resource "cloudflare_fallback_domain" "undecided" {
  account_id = "0123456789abcdef0123456789abcdef"
  policy_id  = var.policy_id

  domains {
    suffix = "corp"
  }
}

resource "cloudflare_zero_trust_access_application" "zero_trust_launcher" {
  type                        = "app_launcher"
  options_preflight_bypass    = false
  same_site_cookie_attribute  = "lax"
  service_auth_401_redirect   = false
  skip_interstitial           = false
  enable_binding_cookie       = false
  http_only_cookie_attribute  = true
  self_hosted_domains         = []
  app_launcher_visible        = false
  allow_authenticate_via_warp = false

  cors_headers {}
  destinations {}

  landing_page_design {
    title = "Welcome"
  }
}

resource "cloudflare_zero_trust_access_application" "zero_trust_oidc" {
  type = "saas"

  saas_app {
    auth_type = "oidc"

    hybrid_and_implicit_options {
      return_id_token_from_authorization_endpoint = true
    }

    custom_claim {
      source {
        name = "team"
      }
    }

    refresh_token_options {
      lifetime = "30d"
    }
  }
}

resource "cloudflare_zero_trust_access_policy" "zero_trust_reusable" {
  account_id       = "0123456789abcdef0123456789abcdef"
  application_id   = null
  name             = "everyone"
  decision         = "allow"
  session_duration = "8h"

  include {
    everyone = true
  }
}

resource "cloudflare_zero_trust_local_fallback_domain" "undecided" {
  account_id = "0123456789abcdef0123456789abcdef"
  policy_id  = var.policy_id

  domains {
    suffix = "corp"
  }
}

resource "cloudflare_access_application" "saml" {
  type = "saas"

  saas_app {
    custom_attribute {
      source {
        name        = "team"
        name_by_idp = { okta = "department" }
      }
    }
  }
}

resource "cloudflare_zero_trust_access_application" "zero_trust_saml" {
  type = "saas"

  saas_app {
    custom_attribute {
      source {
        name        = "team"
        name_by_idp = { okta = "department" }
      }
    }
  }
}

variable "is_default" {
  type = bool
}

resource "cloudflare_device_settings_policy" "undecided" {
  account_id  = "0123456789abcdef0123456789abcdef"
  name        = "laptops"
  description = "laptops"
  default     = var.is_default
}

resource "cloudflare_zero_trust_device_profiles" "undecided" {
  account_id  = "0123456789abcdef0123456789abcdef"
  name        = "laptops"
  description = "laptops"
  default     = var.is_default
}
