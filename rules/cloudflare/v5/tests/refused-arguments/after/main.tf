terraform {
  required_providers {
    cloudflare = {
      source  = "cloudflare/cloudflare"
      version = "~> 5.22"
    }
  }
}

variable "policy_id" {
  type    = string
  default = null
}

resource "cloudflare_zero_trust_access_application" "launcher" {
  type = "app_launcher"

  landing_page_design = {
    title = "Welcome"
  }
}

resource "cloudflare_zero_trust_access_application" "oidc" {
  type = "saas"

  saas_app = {
    auth_type = "oidc"
    hybrid_and_implicit_options = {
      return_id_token_from_authorization_endpoint = true
    }
    custom_claims = [{
      source = {
        name = "team"
      }
    }]
    refresh_token_options = {
      lifetime = "30d"
    }
  }
}

resource "cloudflare_zero_trust_access_policy" "reusable" {
  account_id       = "0123456789abcdef0123456789abcdef"
  name             = "everyone"
  decision         = "allow"
  session_duration = "8h"

  include = [{ everyone = {} }]
}

resource "cloudflare_fallback_domain" "undecided" {
  account_id = "0123456789abcdef0123456789abcdef"
  policy_id  = var.policy_id

  domains = [{
    suffix = "corp"
  }]
}

resource "cloudflare_zero_trust_access_application" "zero_trust_launcher" {
  type = "app_launcher"

  landing_page_design = {
    title = "Welcome"
  }
}

resource "cloudflare_zero_trust_access_application" "zero_trust_oidc" {
  type = "saas"

  saas_app = {
    auth_type = "oidc"
    hybrid_and_implicit_options = {
      return_id_token_from_authorization_endpoint = true
    }
    custom_claims = [{
      source = {
        name = "team"
      }
    }]
    refresh_token_options = {
      lifetime = "30d"
    }
  }
}

resource "cloudflare_zero_trust_access_policy" "zero_trust_reusable" {
  account_id       = "0123456789abcdef0123456789abcdef"
  name             = "everyone"
  decision         = "allow"
  session_duration = "8h"

  include = [{ everyone = {} }]
}

resource "cloudflare_zero_trust_local_fallback_domain" "undecided" {
  account_id = "0123456789abcdef0123456789abcdef"
  policy_id  = var.policy_id

  domains = [{
    suffix = "corp"
  }]
}

resource "cloudflare_zero_trust_access_application" "saml" {
  type = "saas"

  saas_app = {
    custom_attributes = [{
      source = {
        name        = "team"
        name_by_idp = [{ idp_id = "okta", source_name = "department" }]
      }
    }]
  }
}

resource "cloudflare_zero_trust_access_application" "zero_trust_saml" {
  type = "saas"

  saas_app = {
    custom_attributes = [{
      source = {
        name        = "team"
        name_by_idp = [{ idp_id = "okta", source_name = "department" }]
      }
    }]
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
