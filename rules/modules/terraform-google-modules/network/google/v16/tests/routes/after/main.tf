module "network" {
  source  = "terraform-google-modules/network/google"
  version = "16.1.0"

  project_id   = "shop"
  network_name = "Main"
  subnets      = []

  routes = [
    {
      name              = "egress"
      destination_range = "0.0.0.0/0"
      tags              = ["egress", "proxy"]
      next_hop_internet = "true"
    },
    {
      destination_range = "10.8.0.0/16"
      next_hop_ip       = "10.0.0.4"
      name              = "main-route-1"
    },
  ]
}

module "routes" {
  source  = "terraform-google-modules/network/google//modules/routes"
  version = "16.1.0"

  project_id   = "shop"
  network_name = "main"
  routes = var.routes == null ? null : [for entry_key, entry in var.routes : merge(entry, {
    tags             = try(entry.tags, null) == null ? null : compact(split(",", entry.tags))
    name             = try(entry.name, null) != null ? entry.name : "main-route-${entry_key}"
    next_hop_gateway = null
  })]
}

module "beta" {
  source  = "terraform-google-modules/network/google//modules/routes-beta"
  version = "16.1.0"

  project_id   = "shop"
  network_name = "main"
  routes_count = 1
  routes = [{
    tags              = ["egress"]
    destination_range = "0.0.0.0/0"
    next_hop_internet = "true"
    name              = "main-route-0"
  }]
}

variable "routes" {
  type    = list(map(string))
  default = [{ name = "vpn", destination_range = "10.9.0.0/16", next_hop_ip = "10.0.0.5", tags = "vpn" }]
}

output "vpn" {
  value = { for route in module.routes.routes : route.name => route }["vpn"].id
}
