module "cluster" {
  source  = "terraform-aws-modules/ecs/aws//modules/cluster"
  version = "6.12.0"

  name                      = "batch"
  create_task_exec_iam_role = true

  default_capacity_provider_strategy = {
    workers = { base = 1 }
  }

  autoscaling_capacity_providers = {
    workers = {
      auto_scaling_group_arn         = var.workers_arn
      managed_draining               = "DISABLED"
      managed_termination_protection = "ENABLED"
      # Leave room for a deployment.
      managed_scaling = { target_capacity = 80 }
    }
  }
}

module "shop" {
  source  = "terraform-aws-modules/ecs/aws"
  version = "6.12.0"

  cluster_name = "shop"

  default_capacity_provider_strategy = {
    FARGATE = { weight = 1 }
    spot    = { name = "FARGATE_SPOT", weight = 3 }
  }

  services = {
    web = {
      subnet_ids               = ["subnet-1"]
      deployment_configuration = { strategy = "BLUE_GREEN" }
    }
  }
}

module "many" {
  source  = "terraform-aws-modules/ecs/aws//wrappers/cluster"
  version = "6.12.0"

  items = { batch = { name = "batch" } }
}

module "job" {
  source  = "terraform-aws-modules/ecs/aws//modules/service"
  version = "6.12.0"

  family         = "job"
  create_service = false
  subnet_ids     = ["subnet-1"]
}

module "queue" {
  source  = "terraform-aws-modules/ecs/aws//modules/service"
  version = "6.12.0"

  name        = "queue"
  cluster_arn = module.cluster.arn
  subnet_ids  = ["subnet-1"]

  deployment_configuration = { strategy = "ROLLING" }

  capacity_provider_strategy = {
    workers = { capacity_provider = module.cluster.autoscaling_capacity_providers["workers"].name }
  }

  # Version 6 applied these in the order of their keys.
  ordered_placement_strategy = {
    zones  = { type = "spread", field = "attribute:ecs.availability-zone" }
    memory = { type = "binpack", field = "memory" }
  }
}

variable "workers_arn" {
  type = string
}
