# The provider reads a release's chart while it plans, so this fixture brings one.
resource "helm_release" "shop" {
  name  = "shop"
  chart = "${path.module}/chart"

  set {
    name  = "replicas"
    value = "2"
  }

  set_list {
    name  = "hosts"
    value = ["a.example.com", "b.example.com"]
  }
}
