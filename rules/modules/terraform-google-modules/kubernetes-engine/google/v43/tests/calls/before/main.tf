module "main" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/beta-public-cluster"
  version = "42.0.0"

  project_id        = "shop"
  name              = "main"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  istio       = false
  istio_auth  = "AUTH_NONE"
  kalm_config = false

  node_pools = [{
    name             = "general"
    provisioned_iops = 3000
  }]
}

module "safer" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/safer-cluster"
  version = "42.0.0"

  project_id        = "shop"
  name              = "safer"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  istio = true
}

output "istio_enabled" {
  value = module.main.istio_enabled
}

output "endpoint" {
  value = module.main.endpoint
}
