module "managed" {
  source  = "terraform-aws-modules/eks/aws//modules/eks-managed-node-group"
  version = "21.19.0"

  name                 = "managed"
  cluster_name         = "shop"
  cluster_service_cidr = "172.20.0.0/16"
  subnet_ids           = ["subnet-1"]
  ami_type             = "AL2_x86_64"

  credit_specification           = { cpu_credits = "standard" }
  license_specifications         = [{ license_configuration_arn = "arn:aws:license-manager:eu-west-1:111122223333:license-configuration:lic-1" }]
  use_latest_ami_release_version = false
  enable_monitoring              = true
  metadata_options               = { http_put_response_hop_limit = 2 }
  min_size                       = 0
  iam_role_description           = ""
}

module "own" {
  source  = "terraform-aws-modules/eks/aws//modules/self-managed-node-group"
  version = "21.19.0"

  name                 = "own"
  cluster_name         = "shop"
  kubernetes_version   = "1.32"
  cluster_service_cidr = "172.20.0.0/16"
  subnet_ids           = ["subnet-1"]

  use_mixed_instances_policy = true
  mixed_instances_policy     = { instances_distribution = { spot_instance_pools = 2 }, launch_template = {} }

  warm_pool            = { min_size = 1 }
  hibernation_options  = { configured = true }
  network_interfaces   = [{ subnet_id = "subnet-1" }]
  ami_type             = "AL2_x86_64"
  enable_monitoring    = true
  metadata_options     = { http_put_response_hop_limit = 2 }
  min_size             = 0
  iam_role_description = ""
  cluster_ip_family    = "ipv4"
  instance_type        = ""
}

module "flexible" {
  source  = "terraform-aws-modules/eks/aws//modules/self-managed-node-group"
  version = "21.19.0"

  name                 = "flexible"
  cluster_name         = "shop"
  kubernetes_version   = "1.32"
  cluster_service_cidr = "172.20.0.0/16"
  ami_type             = "AL2023_x86_64_STANDARD"
  enable_monitoring    = true
  metadata_options     = { http_put_response_hop_limit = 2 }
  min_size             = 0
  iam_role_description = ""
  cluster_ip_family    = "ipv4"

  instance_requirements = {
    memory_mib             = { min = 8192 }
    vcpu_count             = { min = 2 }
    network_bandwidth_gbps = { min = 10 }
  }
}

module "user_data" {
  source  = "terraform-aws-modules/eks/aws//modules/_user_data"
  version = "21.19.0"

  cluster_name         = "shop"
  cluster_service_cidr = "172.20.0.0/16"
  ami_type             = "WINDOWS_CORE_2022_x86_64"
}

module "fargate" {
  source  = "terraform-aws-modules/eks/aws//modules/fargate-profile"
  version = "21.19.0"

  name                 = "jobs"
  cluster_name         = "shop"
  selectors            = [{ namespace = "jobs" }]
  iam_role_description = ""
}

module "hybrid" {
  source  = "terraform-aws-modules/eks/aws//modules/hybrid-node-role"
  version = "21.19.0"

  enable_ira                     = true
  policy_statements              = [{ actions = ["s3:GetObject"], resources = ["*"], condition = [] }]
  intermediate_policy_statements = [{ actions = ["s3:GetObject"], resources = ["*"], condition = [] }]

  ira_trust_anchor_notification_settings = [{ event = "CA_CERTIFICATE_EXPIRY", threshold = 30 }]
}

output "platform" {
  value = module.managed.platform
}

output "schedules" {
  value = module.own.autoscaling_group_schedule_arns
}
