module "main" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/private-cluster-update-variant"
  version = "31.1.0"

  project_id        = "shop"
  name              = "main"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  enable_private_nodes    = true
  enable_private_endpoint = true
  service_account_name    = "nodes"

  node_pools = [{
    name                         = "general"
    enable_nested_virtualization = true
    cpu_manager_policy           = "static"
  }]
}

module "safer" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/safer-cluster"
  version = "31.1.0"

  project_id        = "shop"
  name              = "safer"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  compute_engine_service_account = "nodes@shop.iam.gserviceaccount.com"
}
