terraform {
  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 5.42"
    }
  }
}

resource "google_compute_instance_from_template" "bare" {
  name                     = "bare"
  source_instance_template = "web"

  attached_disk     = []
  guest_accelerator = []
  scratch_disk      = []
  service_account   = []

  network_interface {
    network        = "default"
    alias_ip_range = []
  }
}
