module "cluster" {
  source  = "terraform-aws-modules/ecs/aws"
  version = "5.12.1"

  cluster_name = "batch"

  default_capacity_provider_use_fargate = false
  fargate_capacity_providers            = { FARGATE = {} }
  autoscaling_capacity_providers = {
    workers = {
      auto_scaling_group_arn             = var.workers_arn
      default_capacity_provider_strategy = { weight = 100 }
    }
  }

  services = {
    queue = {
      subnet_ids                 = ["subnet-1"]
      container_definitions      = { worker = { image = "worker:1" } }
      ordered_placement_strategy = [{ type = "binpack", field = "memory" }]
      security_group_rules = {
        peers = { type = "ingress", protocol = "tcp", from_port = 7946, to_port = 7946, self = true }
      }
    }
  }
}

variable "workers_arn" {
  type = string
}
