module "main" {
  source  = "terraform-google-modules/kubernetes-engine/google"
  version = "42.0.0"

  project_id        = "shop"
  name              = "main"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  monitoring_enable_managed_prometheus    = true
  monitoring_auto_monitoring_config_scope = null
  cluster_autoscaling = {
    enabled                      = false
    autoscaling_profile          = "BALANCED"
    min_cpu_cores                = 0
    max_cpu_cores                = 0
    min_memory_gb                = 0
    max_memory_gb                = 0
    gpu_resources                = []
    auto_repair                  = true
    auto_upgrade                 = true
    enable_default_compute_class = true
  }
}

module "provisioned" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/private-cluster"
  version = "42.0.0"

  project_id        = "shop"
  name              = "provisioned"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  cluster_autoscaling = {
    enabled                      = true
    autoscaling_profile          = "BALANCED"
    min_cpu_cores                = 0
    max_cpu_cores                = 64
    min_memory_gb                = 0
    max_memory_gb                = 256
    gpu_resources                = []
    auto_repair                  = true
    auto_upgrade                 = true
    enable_default_compute_class = true
  }
}

module "plain" {
  source  = "terraform-google-modules/kubernetes-engine/google"
  version = "42.0.0"

  project_id        = "shop"
  name              = "plain"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"
}

module "pool" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/gke-node-pool"
  version = "42.0.0"

  project_id = "shop"
  cluster    = "main"
  name       = "general"

  network_config = {
    additional_node_network_configs = [{ network = "storage", subnetwork = "storage" }]
    additional_pod_network_configs  = [{ subnetwork = "storage", secondary_pod_range = "pods", max_pods_per_node = 32 }]
  }
}

module "bare" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/gke-standard-cluster"
  version = "42.0.0"

  project_id = "shop"
  name       = "bare"
  network    = "main"
  subnetwork = "nodes"

  workload_identity_config          = null
  master_authorized_networks_config = null
  location                          = null
}
