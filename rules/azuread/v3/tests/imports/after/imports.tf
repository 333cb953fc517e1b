variable "group_id" {
  type = string
}

import {
  to = azuread_administrative_unit.this
  id = "/directory/administrativeUnits/00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_administrative_unit_member.this
  id = "/directory/administrativeUnits/00000000-0000-0000-0000-000000000001/members/00000000-0000-0000-0000-000000000002"
}

import {
  to = azuread_administrative_unit_role_member.this
  id = "/directory/administrativeUnits/00000000-0000-0000-0000-000000000001/scopedRoleMembers/00000000-0000-0000-0000-000000000002"
}

import {
  to = azuread_app_role_assignment.this
  id = "/servicePrincipals/00000000-0000-0000-0000-000000000001/appRoleAssignedTo/00000000-0000-0000-0000-000000000002"
}

import {
  to = azuread_authentication_strength_policy.this
  id = "/policies/authenticationStrengthPolicies/00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_claims_mapping_policy.this
  id = "/policies/claimsMappingPolicies/00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_conditional_access_policy.this
  id = "/identity/conditionalAccess/policies/00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_custom_directory_role.this
  id = "/roleManagement/directory/roleDefinitions/00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_directory_role_assignment.this
  id = "/roleManagement/directory/roleAssignments/00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_directory_role_member.this
  id = "/directoryRoles/00000000-0000-0000-0000-000000000001/members/00000000-0000-0000-0000-000000000002"
}

import {
  to = azuread_group.this
  id = "/groups/${basename(var.group_id)}"
}

import {
  to = azuread_named_location.this
  id = "/identity/conditionalAccess/namedLocations/00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_service_principal.this
  id = "/servicePrincipals/00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_service_principal_claims_mapping_policy_assignment.this
  id = "/servicePrincipals/00000000-0000-0000-0000-000000000001/claimsMappingPolicies/00000000-0000-0000-0000-000000000002"
}

import {
  to = azuread_service_principal_delegated_permission_grant.this
  id = "/oauth2PermissionGrants/00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_synchronization_job.this
  id = "/servicePrincipals/00000000-0000-0000-0000-000000000001/synchronization/jobs/00000000-0000-0000-0000-000000000002"
}

import {
  to = azuread_user.this
  id = "/users/00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_user_flow_attribute.this
  id = "/identity/userFlowAttributes/00000000-0000-0000-0000-000000000001"
}
