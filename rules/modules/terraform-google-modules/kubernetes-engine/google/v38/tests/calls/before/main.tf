module "main" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/private-cluster-update-variant"
  version = "37.1.0"

  project_id        = "shop"
  name              = "main"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  node_pools = [{
    name       = "general"
    flex_start = true
  }]
}

module "operators" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/fleet-app-operator-permissions"
  version = "37.1.0"

  fleet_project_id = "shop"
  scope_id         = "web"
  groups           = ["web@example.com"]
  role             = "EDIT"
}
