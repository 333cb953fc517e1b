terraform {
  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 5.42"
    }
  }
}

variable "automatic" {
  type    = bool
  default = true
}

variable "attested" {
  type    = bool
  default = false
}

variable "taints" {
  type    = list(object({ key = string, value = string, effect = string }))
  default = []
}

variable "zone" {
  type    = string
  default = ""
}

provider "google" {
  project = "example"
  zone    = var.zone == "" ? null : var.zone
}

resource "google_secret_manager_secret" "literal" {
  secret_id = "literal"
  labels    = { team = "web" }

  replication {
    # wherever Google likes
    auto {}
  }
}

resource "google_secret_manager_secret" "either" {
  secret_id = "either"

  replication {
    dynamic "user_managed" {
      for_each = var.automatic ? [] : ["europe-west1"]
      content {
        replicas {
          location = user_managed.value
        }
      }
    }

    dynamic "auto" {
      for_each = var.automatic ? [1] : []

      content {}
    }
  }
}

resource "google_container_cluster" "main" {
  name                = "main"
  deletion_protection = false

  node_config {
    taint {
      key    = "system"
      value  = "true"
      effect = "NO_SCHEDULE"
    }
  }

  binary_authorization {
    evaluation_mode = var.attested ? "PROJECT_SINGLETON_POLICY_ENFORCE" : "DISABLED"
  }
}

resource "google_container_node_pool" "batch" {
  cluster  = google_container_cluster.main.id
  location = google_container_cluster.main.location

  management {
    auto_repair  = true
    auto_upgrade = false
  }

  node_config {
    dynamic "taint" {
      for_each = var.taints

      content {
        key    = taint.value.key
        value  = taint.value.value
        effect = taint.value.effect
      }
    }
  }
}

resource "google_container_node_pool" "gpu" {
  cluster  = google_container_cluster.main.id
  location = google_container_cluster.main.location

  node_config {
    guest_accelerator {
      type  = "nvidia-l4"
      count = 1
    }
  }
}

resource "google_compute_node_group" "sole" {
  name          = "sole"
  node_template = "sole"
  initial_size  = 2
}

resource "google_compute_security_policy" "throttle" {
  name = "throttle"

  rule {
    action   = "throttle"
    priority = 1

    match {
      expr {
        expression = "true"
      }
    }

    rate_limit_options {
      conform_action = "allow"
      exceed_action  = "deny(429)"
      enforce_on_key = "ALL"

      rate_limit_threshold {
        count        = 100
        interval_sec = 60
      }
    }
  }
}

resource "google_bigquery_table" "events" {
  dataset_id               = "logs"
  table_id                 = "events"
  require_partition_filter = true

  time_partitioning {
    type = "DAY"
  }
}

resource "google_logging_project_sink" "audit" {
  name                   = "audit"
  destination            = "storage.googleapis.com/audit"
  unique_writer_identity = false
}

output "read" {
  value = {
    automatic = length(google_secret_manager_secret.either.replication[0].auto) > 0
    attested  = google_container_cluster.main.binary_authorization[0].evaluation_mode == "PROJECT_SINGLETON_POLICY_ENFORCE"
    nodes     = google_compute_node_group.sole.size
  }
}
