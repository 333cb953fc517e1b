resource "helm_release" "signed" {
  name       = "shop"
  repository = "https://charts.example.com"
  chart      = "shop"
  verify     = true
}
