module "managed" {
  source  = "terraform-aws-modules/eks/aws//modules/eks-managed-node-group"
  version = "20.37.2"

  name              = "managed"
  cluster_name      = "shop"
  cluster_ip_family = "ipv6"
  subnet_ids        = ["subnet-1"]
}

module "own" {
  source  = "terraform-aws-modules/eks/aws//modules/self-managed-node-group"
  version = "20.37.2"

  name                = "own"
  cluster_name        = "shop"
  cluster_version     = "1.29"
  ami_type            = "AL2_x86_64"
  subnet_ids          = ["subnet-1"]
  create_access_entry = false
}

module "fargate" {
  source  = "terraform-aws-modules/eks/aws//modules/fargate-profile"
  version = "20.37.2"

  name         = "jobs"
  cluster_name = "shop"
  selectors    = [{ namespace = "jobs" }]
}

module "user_data" {
  source  = "terraform-aws-modules/eks/aws//modules/_user_data"
  version = "20.37.2"

  cluster_name = "shop"
}
