terraform {
  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 6.49"
    }
  }
}

resource "google_compute_router_peer" "preferred" {
  name                           = "preferred"
  router                         = "edge"
  interface                      = "tunnel-0"
  peer_asn                       = 65001
  advertised_route_priority      = 0
  zero_advertised_route_priority = true
}

resource "google_compute_router_peer" "standby" {
  name                      = "standby"
  router                    = "edge"
  interface                 = "tunnel-1"
  peer_asn                  = 65001
  advertised_route_priority = 200
}

resource "google_dataproc_cluster" "new_image" {
  name = "new-image"

  cluster_config {
    gce_cluster_config {
      shielded_instance_config {
        enable_secure_boot = true
      }
    }

    software_config {
      image_version = "2.2-debian12"
    }
  }
}

resource "google_dataproc_cluster" "old_image" {
  name = "old-image"

  cluster_config {
    gce_cluster_config {
      tags = ["spark"]
    }

    software_config {
      image_version = "2.1-debian11"
    }
  }
}

resource "google_pubsub_subscription" "at_once" {
  name  = "at-once"
  topic = "orders"

  retry_policy {}
}

resource "google_pubsub_subscription" "backoff" {
  name  = "backoff"
  topic = "orders"

  retry_policy {
    minimum_backoff = "10s"
  }
}

variable "most_cpus" {
  type    = number
  default = 0
}

resource "google_container_cluster" "no_limit" {
  name     = "no-limit"
  location = "us-central1"

  cluster_autoscaling {
    resource_limits {
      resource_type = "cpu"
      maximum       = var.most_cpus
    }
  }
}

variable "priority" {
  type    = number
  default = 0
}

resource "google_compute_router_peer" "learned" {
  name                               = "learned"
  router                             = "edge"
  interface                          = "tunnel-2"
  peer_asn                           = 65001
  custom_learned_route_priority      = var.priority
  zero_custom_learned_route_priority = var.priority == 0 ? true : null
}

variable "engine" {
  type = string
}

resource "google_sql_database_instance" "any_engine" {
  name             = "any-engine"
  database_version = var.engine

  settings {
    tier = "db-custom-2-7680"
  }
}
