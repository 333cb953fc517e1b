module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "21.19.0"

  name       = "shop"
  subnet_ids = ["subnet-1", "subnet-2"]
  addons     = { vpc-cni = { most_recent = true, resolve_conflicts_on_create = "OVERWRITE" } }
  iam_role_additional_policies = {
    AmazonEKSVPCResourceController = "arn:${data.aws_partition.current.partition}:iam::aws:policy/AmazonEKSVPCResourceController"
  }

  eks_managed_node_groups = {
    # EKS chose this group's image.
    general = {
      instance_types                 = ["m6i.large"]
      kubernetes_version             = "1.32"
      taints                         = { "0" = { key = "tier", value = "general", effect = "NO_SCHEDULE" } }
      block_device_mappings          = { "0" = { device_name = "/dev/xvda", ebs = { volume_size = 50 } } }
      metadata_options               = { http_tokens = "optional" }
      update_config                  = { max_unavailable = 1 }
      schedules                      = { night = { desired_size = 0, recurrence = "0 22 * * *" } }
      use_latest_ami_release_version = false
      enable_monitoring              = true
    }
    own_image = {
      instance_types                 = ["c6i.large"]
      ami_id                         = "ami-1"
      ami_type                       = "BOTTLEROCKET_x86_64"
      use_latest_ami_release_version = false
      enable_monitoring              = true
      metadata_options               = { http_put_response_hop_limit = 2 }
    }
    custom = {
      instance_types                 = ["m6i.large"]
      ami_id                         = "ami-2"
      ami_type                       = "AL2_x86_64"
      use_latest_ami_release_version = false
      enable_monitoring              = true
      metadata_options               = { http_put_response_hop_limit = 2 }
    }
    training = {
      instance_types                 = ["m6i.large"]
      ami_type                       = "AL2023_x86_64_NVIDIA"
      enable_efa_support             = true
      placement_group_az             = "eu-west-1a"
      placement_group_strategy       = "spread"
      use_latest_ami_release_version = false
      enable_monitoring              = true
      metadata_options               = { http_put_response_hop_limit = 2 }
      enable_efa_only                = false
    }
  }

  self_managed_node_groups = {
    spot = {
      use_mixed_instances_policy = true
      mixed_instances_policy = {
        launch_template = {
          override = [{ instance_type = "m5.large" }, { instance_type = "m6i.large" }]
        }
      }
      ami_type          = "AL2_x86_64"
      enable_monitoring = true
      metadata_options  = { http_put_response_hop_limit = 2 }
      min_size          = 0
      timeouts = {
        delete = "20m"
      }
    }
  }

  fargate_profiles = {
    jobs = {
      iam_role_policy_statements = [{
        actions   = ["logs:PutLogEvents"]
        resources = ["*"]
        condition = [{ test = "Bool", variable = "aws:SecureTransport", values = ["true"] }]
      }]
      selectors = [{ namespace = "jobs" }]
    }
  }
}

data "aws_partition" "current" {}
