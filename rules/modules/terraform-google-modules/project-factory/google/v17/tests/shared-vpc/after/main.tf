module "project" {
  source  = "terraform-google-modules/project-factory/google"
  version = "17.1.0"

  name                 = "shop"
  billing_account      = "000000-000000-000000"
  svpc_host_project_id = "network"
  activate_apis        = ["compute.googleapis.com", "datafusion.googleapis.com"]

  activate_api_identities = [{ api = "managedkafka.googleapis.com", roles = [] }]
  deletion_policy         = "DELETE"
}

module "other_apis" {
  source  = "terraform-google-modules/project-factory/google"
  version = "17.1.0"

  name                 = "billing"
  billing_account      = "000000-000000-000000"
  svpc_host_project_id = "network"
  activate_apis        = ["container.googleapis.com"]
  deletion_policy      = "DELETE"
}

module "access" {
  source  = "terraform-google-modules/project-factory/google//modules/shared_vpc_access"
  version = "17.1.0"

  host_project_id                   = "network"
  service_project_id                = "reports"
  enable_shared_vpc_service_project = true
  active_apis                       = ["datafusion.googleapis.com"]
}

module "service_project" {
  source  = "terraform-google-modules/project-factory/google//modules/svpc_service_project"
  version = "17.1.0"

  name                    = "reports"
  org_id                  = "123456789012"
  billing_account         = "000000-000000-000000"
  shared_vpc              = "network"
  activate_apis           = ["managedkafka.googleapis.com"]
  activate_api_identities = [{ api = "datafusion.googleapis.com", roles = [] }]
  deletion_policy         = "DELETE"
}
