resource "azuread_administrative_unit" "this" {
  display_name = "Sales"
}

resource "azuread_administrative_unit_member" "this" {
  administrative_unit_object_id = "00000000-0000-0000-0000-000000000001"
  member_object_id              = "00000000-0000-0000-0000-000000000002"
}

resource "azuread_administrative_unit_role_member" "this" {
  administrative_unit_object_id = "00000000-0000-0000-0000-000000000001"
  member_object_id              = "00000000-0000-0000-0000-000000000002"
  role_object_id                = "00000000-0000-0000-0000-000000000003"
}

resource "azuread_app_role_assignment" "this" {
  app_role_id         = "00000000-0000-0000-0000-000000000003"
  principal_object_id = "00000000-0000-0000-0000-000000000002"
  resource_object_id  = "00000000-0000-0000-0000-000000000001"
}

resource "azuread_authentication_strength_policy" "this" {
  display_name         = "Keys"
  allowed_combinations = ["fido2"]
}

resource "azuread_claims_mapping_policy" "this" {
  display_name = "Claims"
  definition   = ["{}"]
}

resource "azuread_conditional_access_policy" "this" {
  display_name = "Second factor"
  state        = "disabled"

  conditions {
    client_app_types = ["all"]

    applications {
      included_applications = ["All"]
    }

    users {
      included_users = ["All"]
    }
  }

  grant_controls {
    operator          = "OR"
    built_in_controls = ["mfa"]
  }
}

resource "azuread_custom_directory_role" "this" {
  display_name = "Reader"
  enabled      = true
  version      = "1.0"

  permissions {
    allowed_resource_actions = ["microsoft.directory/groups/standard/read"]
  }
}

resource "azuread_directory_role_assignment" "this" {
  role_id             = "00000000-0000-0000-0000-000000000001"
  principal_object_id = "00000000-0000-0000-0000-000000000002"
}

resource "azuread_directory_role_member" "this" {
  role_object_id   = "00000000-0000-0000-0000-000000000001"
  member_object_id = "00000000-0000-0000-0000-000000000002"
}

resource "azuread_group" "this" {
  display_name     = "Sales"
  security_enabled = true
}

resource "azuread_named_location" "this" {
  display_name = "Home"

  country {
    countries_and_regions = ["NL"]
  }
}

resource "azuread_service_principal" "this" {
  client_id = "00000000-0000-0000-0000-000000000001"
}

resource "azuread_service_principal_claims_mapping_policy_assignment" "this" {
  service_principal_id     = azuread_service_principal.this.id
  claims_mapping_policy_id = azuread_claims_mapping_policy.this.id
}

resource "azuread_service_principal_delegated_permission_grant" "this" {
  service_principal_object_id          = "00000000-0000-0000-0000-000000000001"
  resource_service_principal_object_id = "00000000-0000-0000-0000-000000000002"
  claim_values                         = ["openid"]
}

resource "azuread_synchronization_job" "this" {
  service_principal_id = azuread_service_principal.this.id
  template_id          = "scim"
}

resource "azuread_user" "this" {
  user_principal_name = "jo@example.com"
  display_name        = "Jo"
}

resource "azuread_user_flow_attribute" "this" {
  display_name = "Hobby"
  description  = "Hobby"
  data_type    = "string"
}
