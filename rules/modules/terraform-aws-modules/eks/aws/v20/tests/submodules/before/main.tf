module "managed" {
  source  = "terraform-aws-modules/eks/aws//modules/eks-managed-node-group"
  version = "19.21.0"

  name              = "managed"
  cluster_name      = "shop"
  cluster_ip_family = "ipv6"
  subnet_ids        = ["subnet-1"]
}

module "own" {
  source  = "terraform-aws-modules/eks/aws//modules/self-managed-node-group"
  version = "19.21.0"

  name            = "own"
  cluster_name    = "shop"
  cluster_version = "1.29"
  platform        = "linux"
  subnet_ids      = ["subnet-1"]
}

module "fargate" {
  source  = "terraform-aws-modules/eks/aws//modules/fargate-profile"
  version = "19.21.0"

  name         = "jobs"
  cluster_name = "shop"
  selectors    = [{ namespace = "jobs" }]
}

module "user_data" {
  source  = "terraform-aws-modules/eks/aws//modules/_user_data"
  version = "19.21.0"

  cluster_name = "shop"
}
