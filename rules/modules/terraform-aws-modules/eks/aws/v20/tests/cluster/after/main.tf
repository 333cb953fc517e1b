module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "20.37.2"

  cluster_name      = "shop"
  cluster_version   = "1.30"
  cluster_ip_family = "ipv6"
  subnet_ids        = ["subnet-1", "subnet-2"]

  cluster_addons = {
    coredns = {
      resolve_conflicts_on_create = "NONE"
      tags                        = { team = "platform" }
      resolve_conflicts_on_update = "PRESERVE"
      preserve                    = false
    }
    vpc-cni = { preserve = true }
  }

  cluster_identity_providers = {
    sts = { client_id = "sts.amazonaws.com" }
  }

  create_aws_auth_configmap     = true
  manage_aws_auth_configmap     = true
  aws_auth_roles                = [{ rolearn = "arn:aws:iam::111122223333:role/admin", username = "admin", groups = ["system:masters"] }]
  authentication_mode           = "CONFIG_MAP"
  kms_key_enable_default_policy = false
  enable_auto_mode_custom_tags  = false

  eks_managed_node_groups = {
    own_image = { ami_id = "ami-1", enable_bootstrap_user_data = true, launch_template_tags = { team = "shop" } }
    al2023    = { ami_type = "AL2023_x86_64_STANDARD", pre_bootstrap_user_data = "echo ready" }
  }

  self_managed_node_groups = {
    rocket = { ami_type = "BOTTLEROCKET_x86_64", ami_id = "ami-2", create_access_entry = false }
  }
}

module "unmanaged_auth" {
  source  = "terraform-aws-modules/eks/aws"
  version = "20.37.2"

  cluster_name = "batch"
  subnet_ids   = ["subnet-1", "subnet-2"]

  authentication_mode           = "CONFIG_MAP"
  kms_key_enable_default_policy = false
  enable_auto_mode_custom_tags  = false
}

output "aws_auth" {
  value = module.eks.aws_auth_configmap_yaml
}
