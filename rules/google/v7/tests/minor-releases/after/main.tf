terraform {
  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 7.33"
    }
  }
}

resource "google_container_node_pool" "batch" {
  name    = "batch"
  cluster = "shop"

  node_config {
    kubelet_config {
      cpu_manager_policy = "static"
      cpu_cfs_quota      = false
    }
  }
}

resource "google_container_node_pool" "web" {
  name    = "web"
  cluster = "shop"

  node_config {
    machine_type = "e2-standard-4"
  }
}

variable "declaration" {
  type    = string
  default = "spec: {}"
}

variable "metadata" {
  type    = map(string)
  default = {}
}

resource "google_compute_instance" "container" {
  name         = "container"
  machine_type = "e2-small"
  metadata     = { gce-container-declaration = var.declaration }

  boot_disk {
    source = "boot"
  }

  network_interface {
    network = "default"
  }
}

resource "google_compute_instance" "plain" {
  name         = "plain"
  machine_type = "e2-small"
  metadata     = var.metadata

  boot_disk {
    source = "boot"
  }

  network_interface {
    network = "default"
  }
}

resource "google_apigee_target_server" "drained" {
  name       = "drained"
  env_id     = "organizations/shop/environments/live"
  host       = "old.example.com"
  port       = 443
  is_enabled = false
}

resource "google_apigee_keystores_aliases_key_cert_file" "tls" {
  alias       = "tls"
  org_id      = "shop"
  environment = "live"
  keystore    = "edge"
  cert        = "certificate"
}

resource "google_storage_bucket" "audit" {
  name     = "shop-audit"
  location = "EU"

  retention_policy {
    retention_period = 86400
  }
}

output "kept_for_a_day" {
  value = tonumber(google_storage_bucket.audit.retention_policy[0].retention_period) == 86400
}

output "subject" {
  value = google_apigee_keystores_aliases_key_cert_file.tls.certs_info[0].cert_info[0].subject
}

resource "google_network_services_tls_route" "api" {
  name = "api"

  rules {
    matches {
      sni_host = ["api.example.com"]
    }

    action {}
  }
}

import {
  to = google_network_services_tls_route.api
  id = "shop/global/api"
}
