variable "group_id" {
  type = string
}

import {
  to = azuread_administrative_unit.this
  id = "00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_administrative_unit_member.this
  id = "00000000-0000-0000-0000-000000000001/member/00000000-0000-0000-0000-000000000002"
}

import {
  to = azuread_administrative_unit_role_member.this
  id = "00000000-0000-0000-0000-000000000001/roleMember/00000000-0000-0000-0000-000000000002"
}

import {
  to = azuread_app_role_assignment.this
  id = "00000000-0000-0000-0000-000000000001/appRoleAssignment/00000000-0000-0000-0000-000000000002"
}

import {
  to = azuread_authentication_strength_policy.this
  id = "00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_claims_mapping_policy.this
  id = "00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_conditional_access_policy.this
  id = "00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_custom_directory_role.this
  id = "00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_directory_role_assignment.this
  id = "00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_directory_role_member.this
  id = "00000000-0000-0000-0000-000000000001/member/00000000-0000-0000-0000-000000000002"
}

import {
  to = azuread_group.this
  id = var.group_id
}

import {
  to = azuread_named_location.this
  id = "00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_service_principal.this
  id = "00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_service_principal_claims_mapping_policy_assignment.this
  id = "00000000-0000-0000-0000-000000000001/claimsMappingPolicy/00000000-0000-0000-0000-000000000002"
}

import {
  to = azuread_service_principal_delegated_permission_grant.this
  id = "00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_synchronization_job.this
  id = "00000000-0000-0000-0000-000000000001/job/00000000-0000-0000-0000-000000000002"
}

import {
  to = azuread_user.this
  id = "00000000-0000-0000-0000-000000000001"
}

import {
  to = azuread_user_flow_attribute.this
  id = "00000000-0000-0000-0000-000000000001"
}
