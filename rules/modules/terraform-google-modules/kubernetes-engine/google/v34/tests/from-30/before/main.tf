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
