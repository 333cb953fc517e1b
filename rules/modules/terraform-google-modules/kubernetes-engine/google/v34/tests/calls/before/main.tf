module "main" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/private-cluster-update-variant"
  version = "33.1.0"

  project_id        = "shop"
  name              = "main"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  add_cluster_firewall_rules = true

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
    name                                   = "general"
    insecure_kubelet_readonly_port_enabled = false
  }]
}

module "autopilot" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/beta-autopilot-public-cluster"
  version = "33.1.0"

  project_id        = "shop"
  name              = "autopilot"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  stub_domains         = { "corp.example" = ["10.0.0.2"] }
  upstream_nameservers = ["10.0.0.3"]
}
