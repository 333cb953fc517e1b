module "project" {
  source  = "terraform-google-modules/project-factory/google"
  version = "15.0.1"

  name            = "shop"
  org_id          = "123456789012"
  billing_account = "000000-000000-000000"
}

module "core" {
  source  = "terraform-google-modules/project-factory/google//modules/core_project_factory"
  version = "15.0.1"

  name                              = "billing"
  org_id                            = "123456789012"
  billing_account                   = "000000-000000-000000"
  enable_shared_vpc_service_project = false
}

module "gsuite" {
  source  = "terraform-google-modules/project-factory/google//modules/gsuite_enabled"
  version = "15.0.1"

  name            = "staff"
  org_id          = "123456789012"
  billing_account = "000000-000000-000000"
}

module "service_project" {
  source  = "terraform-google-modules/project-factory/google//modules/svpc_service_project"
  version = "15.0.1"

  name            = "reports"
  org_id          = "123456789012"
  billing_account = "000000-000000-000000"
}
