module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "21.19.0"

  name                 = "shop"
  kubernetes_version   = "1.33"
  force_update_version = false
  enabled_log_types    = ["audit"]
  timeouts             = { create = "40m" }
  upgrade_policy       = { support_type = "STANDARD" }

  subnet_ids                   = ["subnet-1", "subnet-2"]
  ip_family                    = "ipv4"
  service_ipv4_cidr            = "172.20.0.0/16"
  service_ipv6_cidr            = null
  endpoint_private_access      = true
  endpoint_public_access       = true
  endpoint_public_access_cidrs = ["203.0.113.0/24"]

  # This cluster has no key of its own.
  encryption_config                 = null
  attach_encryption_policy          = false
  encryption_policy_name            = "keys"
  encryption_policy_description     = "Uses the key"
  encryption_policy_path            = "/shop/"
  encryption_policy_tags            = { team = "shop" }
  encryption_policy_use_name_prefix = false

  create_security_group              = true
  create_primary_security_group_tags = false
  additional_security_group_ids      = ["sg-1"]
  security_group_id                  = ""
  security_group_name                = "shop"
  security_group_description         = "Control plane"
  security_group_tags                = { team = "shop" }
  security_group_use_name_prefix     = false
  security_group_additional_rules = {
    office = { type = "ingress", protocol = "tcp", from_port = 443, to_port = 443, cidr_blocks = ["10.8.0.0/16"] }
  }

  node_security_group_additional_rules = {
    ingress_all_self_efa = { description = "Node to node EFA", type = "ingress", protocol = "-1", from_port = 0, to_port = 0, self = true }
    egress_all_self_efa  = { description = "Node to node EFA", type = "egress", protocol = "-1", from_port = 0, to_port = 0, self = true }
    metrics              = { type = "ingress", protocol = "tcp", from_port = 10251, to_port = 10251, source_cluster_security_group = true }
  }

  addons_timeouts = { create = "30m" }
  iam_role_additional_policies = {
    AmazonEKSVPCResourceController = "arn:${data.aws_partition.current.partition}:iam::aws:policy/AmazonEKSVPCResourceController"
  }
  addons = {
    coredns = {
      most_recent                 = false
      resolve_conflicts_on_create = "OVERWRITE"
    }
    kube-proxy = { addon_version = "v1.33.0-eksbuild.2", resolve_conflicts_on_create = "OVERWRITE" }
  }

  identity_providers = {
    sts = { client_id = "sts.amazonaws.com" }
  }
}

data "aws_partition" "current" {}

module "auto_mode" {
  source  = "terraform-aws-modules/eks/aws"
  version = "21.19.0"

  name       = "auto"
  subnet_ids = ["subnet-1", "subnet-2"]

  compute_config = {
    enabled       = true
    node_pools    = ["general-purpose"]
    node_role_arn = "arn:aws:iam::111122223333:role/nodes"
  }
}

module "auth" {
  source  = "terraform-aws-modules/eks/aws//modules/aws-auth"
  version = "20.37.2"

  aws_auth_accounts = ["111122223333"]
}
