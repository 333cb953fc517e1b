module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "20.37.2"

  cluster_name                  = "shop"
  cluster_version               = "1.33"
  cluster_force_update_version  = false
  cluster_enabled_log_types     = ["audit"]
  cluster_timeouts              = { create = "40m" }
  cluster_upgrade_policy        = { support_type = "STANDARD" }
  cluster_zonal_shift_config    = {}
  cluster_remote_network_config = {}
  outpost_config                = {}

  subnet_ids                           = ["subnet-1", "subnet-2"]
  cluster_ip_family                    = "ipv4"
  cluster_service_ipv4_cidr            = "172.20.0.0/16"
  cluster_service_ipv6_cidr            = null
  cluster_endpoint_private_access      = true
  cluster_endpoint_public_access       = true
  cluster_endpoint_public_access_cidrs = ["203.0.113.0/24"]

  # This cluster has no key of its own.
  cluster_encryption_config                 = {}
  attach_cluster_encryption_policy          = false
  cluster_encryption_policy_name            = "keys"
  cluster_encryption_policy_description     = "Uses the key"
  cluster_encryption_policy_path            = "/shop/"
  cluster_encryption_policy_tags            = { team = "shop" }
  cluster_encryption_policy_use_name_prefix = false

  create_cluster_security_group              = true
  create_cluster_primary_security_group_tags = false
  cluster_additional_security_group_ids      = ["sg-1"]
  cluster_security_group_id                  = ""
  cluster_security_group_name                = "shop"
  cluster_security_group_description         = "Control plane"
  cluster_security_group_tags                = { team = "shop" }
  cluster_security_group_use_name_prefix     = false
  cluster_security_group_additional_rules = {
    office = { type = "ingress", protocol = "tcp", from_port = 443, to_port = 443, cidr_blocks = ["10.8.0.0/16"] }
  }

  enable_efa_support = true
  node_security_group_additional_rules = {
    metrics = { type = "ingress", protocol = "tcp", from_port = 10251, to_port = 10251, source_cluster_security_group = true }
  }

  cluster_addons_timeouts = { create = "30m" }
  cluster_addons = {
    coredns    = {}
    kube-proxy = { addon_version = "v1.33.0-eksbuild.2" }
  }

  cluster_identity_providers = {
    sts = { client_id = "sts.amazonaws.com" }
  }
}

module "auto_mode" {
  source  = "terraform-aws-modules/eks/aws"
  version = "20.37.2"

  cluster_name = "auto"
  subnet_ids   = ["subnet-1", "subnet-2"]

  bootstrap_self_managed_addons   = false
  enable_security_groups_for_pods = false

  cluster_compute_config = {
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
