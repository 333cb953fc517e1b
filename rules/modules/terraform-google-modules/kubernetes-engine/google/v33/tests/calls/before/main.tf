module "main" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/private-cluster-update-variant"
  version = "32.0.4"

  project_id        = "shop"
  name              = "main"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  monitoring_observability_metrics_relay_mode = "INTERNAL_VPC_LB"

  node_pools = [{
    name                     = "general"
    consume_reservation_type = "ANY_RESERVATION"
  }]
}

module "autopilot" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/beta-autopilot-private-cluster"
  version = "32.0.4"

  project_id        = "shop"
  name              = "autopilot"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  enable_private_nodes = true
}
