terraform {
  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 8.0"
    }
  }
}

resource "google_notebooks_instance_iam_member" "analyst" {
  instance_name = "lab"
  location      = "us-central1-a"
  role          = "roles/notebooks.viewer"
  member        = "group:analysts@example.com"
}

resource "google_notebooks_runtime_iam_member" "analyst" {
  runtime_name = "lab"
  location     = "us-central1"
  role         = "roles/notebooks.viewer"
  member       = "group:analysts@example.com"
}
