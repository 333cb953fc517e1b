terraform {
  required_providers {
    google = {
      source  = "hashicorp/google"
      version = "~> 5.42"
    }
  }
}

resource "google_container_cluster" "implicit" {
  name                = "implicit"
  initial_node_count  = 1
  deletion_protection = false

  ip_allocation_policy {}
}

resource "google_container_cluster" "zonal" {
  name                = "zonal"
  location            = "us-central1-a"
  initial_node_count  = 1
  deletion_protection = false

  ip_allocation_policy {}
}

resource "google_container_node_pool" "by_reference" {
  name     = "by-reference"
  cluster  = google_container_cluster.zonal.name
  location = google_container_cluster.zonal.location
}

resource "google_container_node_pool" "by_name" {
  name    = "by-name"
  cluster = "elsewhere"
}

resource "google_container_node_pool" "by_id" {
  name    = "by-id"
  cluster = "projects/shop/locations/us-central1-a/clusters/elsewhere"
}

resource "google_container_node_pool" "located" {
  name     = "located"
  cluster  = "elsewhere"
  location = "us-central1-a"
}

data "google_container_engine_versions" "implicit" {}

variable "cluster" {
  type = string
}

resource "google_container_node_pool" "by_variable" {
  name    = "by-variable"
  cluster = var.cluster
}
