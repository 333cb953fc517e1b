# tfhop:ignore kubernetes/v3/kubernetes_service_account
resource "kubernetes_service_account" "this" {
  metadata {
    name = "default"
  }
}

# tfhop:ignore kubernetes/v3/kubernetes_default_service_account
resource "kubernetes_default_service_account" "this" {
  metadata {
    name = "default"
  }
}

# tfhop:ignore kubernetes/v3/data.kubernetes_service_account
data "kubernetes_service_account" "this" {
  metadata {
    name = "default"
  }
}

output "tokens" {
  value = [
    kubernetes_service_account.this.default_secret_name,
    kubernetes_default_service_account.this.default_secret_name,
    data.kubernetes_service_account.this.default_secret_name,
  ]
}
