module "bare" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/gke-standard-cluster"
  version = "40.0.0"

  name = "bare"
}

module "autopilot" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/gke-autopilot-cluster"
  version = "40.0.0"

  project_id = "shop"
  name       = "autopilot"
  location   = "europe-west1"
  network    = "main"
  subnetwork = "nodes"

  workload_identity_config = {}
  master_authorized_networks_config = {
    cidr_blocks = [{ cidr_block = "10.8.0.0/16" }, { display_name = "unused" }]
  }
}

module "closed" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/gke-standard-cluster"
  version = "40.0.0"

  project_id = "shop"
  name       = "closed"
  network    = "main"
  subnetwork = "nodes"

  workload_identity_config          = { workload_pool = "shop.svc.id.goog" }
  master_authorized_networks_config = { gcp_public_cidrs_access_enabled = false }
}
