module "core" {
  source  = "terraform-google-modules/project-factory/google//modules/core_project_factory"
  version = "17.1.0"

  name                              = "billing"
  billing_account                   = "000000-000000-000000"
  enable_shared_vpc_service_project = false
  deletion_policy                   = "DELETE"
}

module "fabric" {
  source  = "terraform-google-modules/project-factory/google//modules/fabric-project"
  version = "17.1.0"

  name            = "reports"
  parent          = "folders/123456789012"
  prefix          = "shop"
  deletion_policy = "DELETE"
}

module "gsuite" {
  source  = "terraform-google-modules/project-factory/google//modules/gsuite_enabled"
  version = "17.1.0"

  name            = "staff"
  org_id          = "123456789012"
  billing_account = "000000-000000-000000"
}
