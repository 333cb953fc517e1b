module "main" {
  source  = "terraform-google-modules/kubernetes-engine/google"
  version = "38.1.0"

  project_id        = "shop"
  name              = "main"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  node_pools_cgroup_mode = { all = "CGROUP_MODE_V2" }

  cluster_autoscaling = {
    enabled             = true
    autoscaling_profile = "BALANCED"
    min_cpu_cores       = 0
    max_cpu_cores       = 64
    min_memory_gb       = 0
    max_memory_gb       = 256
    gpu_resources       = []
    auto_repair         = true
    auto_upgrade        = true
  }
}

module "pool" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/gke-node-pool"
  version = "38.1.0"

  project = "shop"
  cluster = "main"
  name    = "general"
}
