module "main" {
  source  = "terraform-google-modules/kubernetes-engine/google"
  version = "44.2.0"

  project_id        = "shop"
  name              = "main"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  cluster_autoscaling = {
    enabled                      = false
    autoscaling_profile          = "BALANCED"
    enable_default_compute_class = true
    min_cpu_cores                = 0
    max_cpu_cores                = 64
    min_memory_gb                = 0
    max_memory_gb                = 256
    gpu_resources                = []
    auto_repair                  = true
    auto_upgrade                 = true
  }

  node_pools = [{
    name                                  = "general"
    respect_pdb_during_node_pool_deletion = true
  }]
}

module "safer" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/safer-cluster"
  version = "44.2.0"

  project_id        = "shop"
  name              = "safer"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"
}
