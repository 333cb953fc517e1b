module "core" {
  source  = "terraform-google-modules/project-factory/google//modules/core_project_factory"
  version = "16.0.1"

  name                              = "billing"
  billing_account                   = "000000-000000-000000"
  enable_shared_vpc_service_project = false
}

module "fabric" {
  source  = "terraform-google-modules/project-factory/google//modules/fabric-project"
  version = "16.0.1"

  name   = "reports"
  parent = "folders/123456789012"
  prefix = "shop"
}

module "gsuite" {
  source  = "terraform-google-modules/project-factory/google//modules/gsuite_enabled"
  version = "16.0.1"

  name            = "staff"
  org_id          = "123456789012"
  billing_account = "000000-000000-000000"
}
