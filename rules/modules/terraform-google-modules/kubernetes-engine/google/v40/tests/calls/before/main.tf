module "main" {
  source  = "terraform-google-modules/kubernetes-engine/google"
  version = "39.0.0"

  project_id        = "shop"
  name              = "main"
  region            = "europe-west1"
  network           = "main"
  subnetwork        = "nodes"
  ip_range_pods     = "pods"
  ip_range_services = "services"

  additional_pod_ranges_config = []
}
