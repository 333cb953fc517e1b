terraform {
  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 7.33"
    }
  }
}

provider "google" {
  alias = "other"
}

resource "google_vertex_ai_endpoint" "private" {
  provider     = google.other
  name         = "private"
  display_name = "private"
  location     = "us-central1"

  private_service_connect_config {
    enable_private_service_connect        = true
    enable_secure_private_service_connect = true
  }
}
