module "main" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/private-cluster"
  version = "35.0.1"

  project_id        = "shop"
  name              = "main"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  grant_registry_access = true
  cluster_dns_provider  = "PLATFORM_DEFAULT"

  node_pools = [{
    name                        = "general"
    enable_private_nodes        = false
    total_egress_bandwidth_tier = "TIER_1"
  }]
}

module "autopilot" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/beta-autopilot-public-cluster"
  version = "35.0.1"

  project_id        = "shop"
  name              = "autopilot"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  enable_gcfs         = true
  gcs_fuse_csi_driver = true
  logging_variant     = "DEFAULT"
}

module "safer" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/safer-cluster"
  version = "35.0.1"

  project_id        = "shop"
  name              = "safer"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"
}

module "mesh" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/asm"
  version = "35.0.1"

  project_id       = "shop"
  cluster_name     = "main"
  cluster_location = "europe-west1"
}

module "config" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/acm"
  version = "35.0.1"

  project_id   = "shop"
  cluster_name = "main"
  location     = "europe-west1"
}
