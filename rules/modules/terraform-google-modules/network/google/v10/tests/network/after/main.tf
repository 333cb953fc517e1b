module "network" {
  source  = "terraform-google-modules/network/google"
  version = "10.0.0"

  project_id   = "shop"
  network_name = "main"
  subnets      = []
}

module "hub" {
  source  = "terraform-google-modules/network/google//modules/network-connectivity-center"
  version = "10.0.0"

  project_id   = "shop"
  ncc_hub_name = "hub"
  vpc_spokes   = { billing = { uri = "projects/billing/global/networks/main" } }
}

module "vpc" {
  source  = "terraform-google-modules/network/google//modules/vpc"
  version = "10.0.0"

  project_id   = "shop"
  network_name = "spare"
}
