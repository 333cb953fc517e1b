terraform {
  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 6.49"
    }
  }
}

resource "google_compute_instance_from_template" "bare" {
  name                     = "bare"
  source_instance_template = "web"

  network_interface {
    network = "default"
  }
}
