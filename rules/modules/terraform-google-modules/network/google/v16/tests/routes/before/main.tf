module "network" {
  source  = "terraform-google-modules/network/google"
  version = "15.2.0"

  project_id   = "shop"
  network_name = "Main"
  subnets      = []

  routes = [
    {
      name              = "egress"
      destination_range = "0.0.0.0/0"
      tags              = "egress,proxy"
      next_hop_internet = "true"
    },
    {
      destination_range = "10.8.0.0/16"
      next_hop_ip       = "10.0.0.4"
      next_hop_gateway  = "unused"
    },
  ]
}

module "routes" {
  source  = "terraform-google-modules/network/google//modules/routes"
  version = "15.2.0"

  project_id   = "shop"
  network_name = "main"
  routes       = var.routes
}

module "beta" {
  source  = "terraform-google-modules/network/google//modules/routes-beta"
  version = "15.2.0"

  project_id   = "shop"
  network_name = "main"
  routes_count = 1
  routes       = [{ tags = "egress", destination_range = "0.0.0.0/0", next_hop_internet = "true" }]
}

variable "routes" {
  type    = list(map(string))
  default = [{ name = "vpn", destination_range = "10.9.0.0/16", next_hop_ip = "10.0.0.5", tags = "vpn" }]
}

output "vpn" {
  value = module.routes.routes["vpn"].id
}
