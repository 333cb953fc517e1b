terraform {
  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 5.42"
    }
  }
}

provider "google" {
  alias = "other"
}

resource "google_compute_autoscaler" "queue" {
  provider = google.other
  name     = "queue"
  target   = "workers"

  autoscaling_policy {
    min_replicas = 1
    max_replicas = 5

    metric {
      name   = "custom.googleapis.com/backlog"
      target = 10
      type   = "GAUGE"
    }
  }
}
