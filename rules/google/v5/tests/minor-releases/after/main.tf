terraform {
  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 5.42"
    }
  }
}

resource "google_sql_database_instance" "plus" {
  name             = "plus"
  database_version = "POSTGRES_15"

  settings {
    tier = "db-perf-optimized-N-2"
  }
}

resource "google_sql_database_instance" "plain" {
  name             = "plain"
  database_version = "POSTGRES_15"

  settings {
    tier = "db-custom-2-7680"
  }
}

resource "google_compute_instance" "no_scopes" {
  name         = "no-scopes"
  machine_type = "e2-small"

  boot_disk {
    source = "boot"
  }

  network_interface {
    network = "default"
  }

  service_account {
    email  = "app@shop.iam.gserviceaccount.com"
    scopes = []
  }
}

output "ca" {
  value = google_sql_database_instance.plain.server_ca_cert[0].cert
}

resource "google_gke_hub_membership" "shop" {
  membership_id = "shop"
}

import {
  to = google_gke_hub_membership.shop
  id = "fleet-project/global/shop"
}

resource "google_certificate_manager_dns_authorization" "shop" {
  name   = "shop"
  domain = "shop.example.com"
}

import {
  to = google_certificate_manager_dns_authorization.shop
  id = "global/shop"
}
