module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "20.37.2"

  cluster_name   = "shop"
  subnet_ids     = ["subnet-1", "subnet-2"]
  cluster_addons = { vpc-cni = { most_recent = true } }

  eks_managed_node_group_defaults = {
    instance_types = ["m6i.large"]
  }

  eks_managed_node_groups = {
    # EKS chose this group's image.
    general = {
      cluster_version       = "1.32"
      taints                = [{ key = "tier", value = "general", effect = "NO_SCHEDULE" }]
      block_device_mappings = [{ device_name = "/dev/xvda", ebs = { volume_size = 50 } }]
      metadata_options      = { http_tokens = "optional" }
      remote_access         = {}
      update_config         = { max_unavailable = 1 }
      schedules             = { night = { desired_size = 0, recurrence = "0 22 * * *" } }
    }
    own_image = {
      ami_id                   = "ami-1"
      platform                 = "bottlerocket"
      instance_types           = ["c6i.large"]
      create_schedule          = false
      schedules                = { night = { desired_size = 0, recurrence = "0 22 * * *" } }
      placement_group_strategy = "cluster"
    }
    custom = { ami_id = "ami-2", ami_type = "CUSTOM" }
    training = {
      ami_type                 = "AL2023_x86_64_NVIDIA"
      enable_efa_support       = true
      placement_group_az       = "eu-west-1a"
      placement_group_strategy = "spread"
    }
  }

  self_managed_node_group_defaults = {
    delete_timeout = "20m"
  }

  self_managed_node_groups = {
    spot = {
      use_mixed_instances_policy = true
      mixed_instances_policy = {
        override = [{ instance_type = "m5.large" }, { instance_type = "m6i.large" }]
      }
      warm_pool = {}
    }
  }

  fargate_profile_defaults = {
    iam_role_policy_statements = [{
      actions    = ["logs:PutLogEvents"]
      resources  = ["*"]
      conditions = [{ test = "Bool", variable = "aws:SecureTransport", values = ["true"] }]
    }]
  }

  fargate_profiles = {
    jobs = { selectors = { jobs = { namespace = "jobs" } } }
  }
}
