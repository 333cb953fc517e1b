terraform {
  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 6.49"
    }
  }
}

variable "engine" {
  type = string
}

variable "settings" {
  type = object({
    require_ssl = optional(bool)
    ssl_mode    = optional(string)
    relay_mode  = optional(string)
    no_age      = optional(bool)
    instances   = optional(number)
    keep        = optional(bool)
  })
}

provider "google" {
  project                         = "example"
  add_terraform_attribution_label = false
}

resource "google_sql_database_instance" "postgres" {
  database_version = "POSTGRES_16"

  settings {
    tier    = "db-f1-micro"
    edition = "ENTERPRISE"

    ip_configuration {
      ssl_mode = "TRUSTED_CLIENT_CERTIFICATE_REQUIRED"
    }
  }
}

resource "google_sql_database_instance" "any" {
  database_version = var.engine

  settings {
    tier    = "db-custom-2-7680"
    edition = "ENTERPRISE"

    ip_configuration {
      ssl_mode = var.settings.ssl_mode != null ? var.settings.ssl_mode : (var.settings.require_ssl == null ? null : (var.settings.require_ssl ? (substr(var.engine, 0, 9) == "SQLSERVER" ? "ENCRYPTED_ONLY" : "TRUSTED_CLIENT_CERTIFICATE_REQUIRED") : "ALLOW_UNENCRYPTED_AND_ENCRYPTED"))
    }
  }
}

resource "google_project" "kept" {
  name            = "kept"
  project_id      = "example-kept"
  deletion_policy = "ABANDON"
}

resource "google_project" "either" {
  name            = "either"
  project_id      = "example-either"
  deletion_policy = coalesce(var.settings.keep, false) ? "ABANDON" : "DELETE"
}

resource "google_project" "plain" {
  name            = "plain"
  project_id      = "example-plain"
  deletion_policy = "DELETE"
}

resource "google_container_cluster" "main" {
  name = "main"

  monitoring_config {
    advanced_datapath_observability_config {
      enable_metrics = true
      enable_relay   = coalesce(var.settings.relay_mode, "DISABLED") != "DISABLED"
    }
  }
}

resource "google_storage_bucket" "logs" {
  name     = "logs"
  location = "EU"

  lifecycle_rule {
    action {
      type = "Delete"
    }
    condition {
      num_newer_versions = 3
      send_age_if_zero   = false
    }
  }

  lifecycle_rule {
    action {
      type = "Delete"
    }
    condition {
      age              = var.settings.no_age == true ? null : 30
      send_age_if_zero = !coalesce(var.settings.no_age, false)
    }
  }

  lifecycle_rule {
    action {
      type = "AbortIncompleteMultipartUpload"
    }
    condition {
      matches_prefix   = ["tmp/"]
      send_age_if_zero = true
    }
  }
}

resource "google_vpc_access_connector" "both" {
  name           = "both"
  network        = "default"
  ip_cidr_range  = "10.8.0.0/28"
  min_instances  = 2
  max_instances  = var.settings.instances
  max_throughput = var.settings.instances != null ? null : 500
}

resource "google_compute_region_backend_service" "internal" {
  name                            = "internal"
  connection_draining_timeout_sec = 0

  backend {
    group          = "workers"
    balancing_mode = "CONNECTION"
  }

  iap {
    oauth2_client_id     = "client"
    oauth2_client_secret = "unset"
    enabled              = true
  }
}

resource "google_alloydb_cluster" "main" {
  cluster_id = "main"
  location   = "europe-west1"

  network_config {
    network = "default"
  }
}

output "read" {
  value = {
    ssl     = google_sql_database_instance.postgres.settings[0].ip_configuration[0].ssl_mode == (substr(google_sql_database_instance.postgres.database_version, 0, 9) == "SQLSERVER" ? "ENCRYPTED_ONLY" : "TRUSTED_CLIENT_CERTIFICATE_REQUIRED")
    kept    = google_project.kept.deletion_policy == "ABANDON"
    network = google_alloydb_cluster.main.network_config[0].network
  }
}
