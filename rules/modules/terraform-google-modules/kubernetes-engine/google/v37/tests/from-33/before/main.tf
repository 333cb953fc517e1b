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

  configure_ip_masq       = true
  ip_masq_link_local      = true
  ip_masq_resync_interval = "30s"
  non_masquerade_cidrs    = ["10.0.0.0/8"]
}
