module "main" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/beta-private-cluster-update-variant"
  version = "35.0.1"

  project_id        = "shop"
  name              = "main"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  enable_private_endpoint              = true
  monitoring_enable_managed_prometheus = null
  node_pools_cgroup_mode               = { all = "CGROUP_MODE_V2" }
  master_ipv4_cidr_block               = "10.0.0.0/28"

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

  node_pools = [{
    name               = "general"
    min_cpu_platform   = "Intel Ice Lake"
    enable_fast_socket = true
  }]
}

module "autopilot" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/beta-autopilot-private-cluster"
  version = "35.0.1"

  project_id        = "shop"
  name              = "autopilot"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  deploy_using_private_endpoint = true
}

module "safer" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/safer-cluster"
  version = "35.0.1"

  project_id                           = "shop"
  name                                 = "safer"
  region                               = "europe-west1"
  network                              = "main"
  subnetwork                           = "nodes"
  ip_range_pods                        = "pods"
  ip_range_services                    = "services"
  monitoring_enable_managed_prometheus = null
}
