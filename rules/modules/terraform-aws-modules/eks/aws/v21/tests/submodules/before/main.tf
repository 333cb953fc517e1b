module "managed" {
  source  = "terraform-aws-modules/eks/aws//modules/eks-managed-node-group"
  version = "20.37.2"

  name                      = "managed"
  cluster_name              = "shop"
  cluster_service_ipv4_cidr = "172.20.0.0/16"
  subnet_ids                = ["subnet-1"]
  ami_type                  = "AL2_x86_64"

  capacity_reservation_specification = {}
  cpu_options                        = {}
  credit_specification               = { cpu_credits = "standard" }
  elastic_gpu_specifications         = {}
  elastic_inference_accelerator      = {}
  enclave_options                    = {}
  instance_market_options            = {}
  license_specifications             = { database = { license_configuration_arn = "arn:aws:license-manager:eu-west-1:111122223333:license-configuration:lic-1" } }
  maintenance_options                = {}
  placement                          = {}
  private_dns_name_options           = {}
}

module "own" {
  source  = "terraform-aws-modules/eks/aws//modules/self-managed-node-group"
  version = "20.37.2"

  name                 = "own"
  cluster_name         = "shop"
  cluster_version      = "1.32"
  cluster_service_cidr = "172.20.0.0/16"
  subnet_ids           = ["subnet-1"]

  use_mixed_instances_policy  = true
  mixed_instances_policy      = { instances_distribution = { spot_instance_pools = 2 } }
  instance_maintenance_policy = {}

  default_cooldown          = 60
  force_delete_warm_pool    = true
  min_elb_capacity          = 1
  service_linked_role_arn   = "arn:aws:iam::111122223333:role/scaling"
  target_group_arns         = ["arn:aws:elasticloadbalancing:eu-west-1:111122223333:targetgroup/web/1"]
  wait_for_capacity_timeout = "5m"
  wait_for_elb_capacity     = 1
  warm_pool                 = { min_size = 1 }
  hibernation_options       = { configured = true }
  network_interfaces        = [{ subnet_id = "subnet-1" }]
}

module "flexible" {
  source  = "terraform-aws-modules/eks/aws//modules/self-managed-node-group"
  version = "20.37.2"

  name                 = "flexible"
  cluster_name         = "shop"
  cluster_version      = "1.32"
  cluster_service_cidr = "172.20.0.0/16"
  ami_type             = "AL2023_x86_64_STANDARD"
  hibernation_options  = {}

  instance_requirements = {
    memory_mib             = { min = 8192 }
    vcpu_count             = { min = 2 }
    network_bandwidth_gbps = { min = 10 }
  }
}

module "user_data" {
  source  = "terraform-aws-modules/eks/aws//modules/_user_data"
  version = "20.37.2"

  cluster_name              = "shop"
  cluster_service_ipv4_cidr = "172.20.0.0/16"
  platform                  = "windows"
}

module "fargate" {
  source  = "terraform-aws-modules/eks/aws//modules/fargate-profile"
  version = "20.37.2"

  name         = "jobs"
  cluster_name = "shop"
  selectors    = [{ namespace = "jobs" }]
}

module "hybrid" {
  source  = "terraform-aws-modules/eks/aws//modules/hybrid-node-role"
  version = "20.37.2"

  enable_ira                     = true
  policy_statements              = [{ actions = ["s3:GetObject"], resources = ["*"], conditions = [] }]
  intermediate_policy_statements = { read = { actions = ["s3:GetObject"], resources = ["*"], conditions = [] } }

  ira_trust_anchor_notification_settings = {
    expiry = { event = "CA_CERTIFICATE_EXPIRY", threshold = 30 }
  }
}

output "platform" {
  value = module.managed.platform
}

output "schedules" {
  value = module.own.autoscaling_group_schedule_arns
}
