module "main" {
  source  = "terraform-google-modules/kubernetes-engine/google"
  version = "30.3.0"

  project_id        = "shop"
  name              = "main"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  cluster_autoscaling = {
    enabled             = true
    min_cpu_cores       = 0
    max_cpu_cores       = 64
    min_memory_gb       = 0
    max_memory_gb       = 256
    gpu_resources       = []
    auto_repair         = true
    auto_upgrade        = true
    autoscaling_profile = "BALANCED"
  }

  node_pools = [{
    name                 = "general"
    pod_range            = "more-pods"
    placement_policy     = "COMPACT"
    local_nvme_ssd_count = 1
  }]
}

module "autopilot" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/beta-autopilot-private-cluster"
  version = "30.3.0"

  project_id        = "shop"
  name              = "autopilot"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  enable_private_nodes   = true
  create_service_account = false
  master_ipv4_cidr_block = "10.0.0.0/28"
}

module "safer" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/safer-cluster"
  version = "30.3.0"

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
  version = "30.3.0"

  project_id       = "shop"
  cluster_name     = "main"
  cluster_location = "europe-west1"
}

module "config" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/acm"
  version = "30.3.0"

  project_id   = "shop"
  cluster_name = "main"
  location     = "europe-west1"
}

module "fleet" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/fleet-membership"
  version = "30.3.0"

  project_id   = "shop"
  cluster_name = "main"
  location     = "europe-west1"
}

output "location" {
  value = module.fleet.location
}
