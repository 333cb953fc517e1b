terraform {
  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 4.84"
    }
  }
}

resource "google_cloudiot_registry" "devices" {
  name = "devices"
}

resource "google_game_services_realm" "europe" {
  realm_id  = "europe"
  time_zone = "Europe/Paris"
}
