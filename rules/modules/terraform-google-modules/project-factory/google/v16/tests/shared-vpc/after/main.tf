module "project" {
  source  = "terraform-google-modules/project-factory/google"
  version = "16.0.1"

  name                    = "shop"
  billing_account         = "000000-000000-000000"
  svpc_host_project_id    = "network"
  activate_api_identities = [{ api = "container.googleapis.com", roles = [] }]
}

module "service_project" {
  source  = "terraform-google-modules/project-factory/google//modules/svpc_service_project"
  version = "16.0.1"

  name                    = "reports"
  org_id                  = "123456789012"
  billing_account         = "000000-000000-000000"
  shared_vpc              = "network"
  activate_api_identities = [{ api = "container.googleapis.com", roles = [] }]
}
