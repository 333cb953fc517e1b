terraform {
  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 8.0"
    }
  }
}

resource "google_compute_service_attachment" "api" {
  name                  = "api"
  target_service        = "api"
  connection_preference = "ACCEPT_AUTOMATIC"
  enable_proxy_protocol = false
  nat_subnets           = ["psc"]
}

output "subnet" {
  value = tolist(google_compute_service_attachment.api.nat_subnets)[0]
}
