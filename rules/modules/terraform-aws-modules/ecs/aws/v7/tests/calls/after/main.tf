module "cluster" {
  source  = "terraform-aws-modules/ecs/aws//modules/cluster"
  version = "7.5.0"

  name                                = "batch"
  create_task_exec_iam_role           = true
  disable_v7_default_name_description = true

  default_capacity_provider_strategy = {
    workers = { base = 1, weight = 0 }
  }

  capacity_providers = {
    workers = {
      # Leave room for a deployment.
      auto_scaling_group_provider = {
        auto_scaling_group_arn         = var.workers_arn
        managed_draining               = "DISABLED"
        managed_termination_protection = "ENABLED"
        managed_scaling                = { target_capacity = 80 }
      }
    }
  }
}

module "shop" {
  source  = "terraform-aws-modules/ecs/aws"
  version = "7.5.0"

  cluster_name                        = "shop"
  cluster_capacity_providers          = ["FARGATE", "FARGATE_SPOT"]
  disable_v7_default_name_description = true

  default_capacity_provider_strategy = {
    FARGATE = { weight = 1 }
    spot    = { name = "FARGATE_SPOT", weight = 3 }
  }

  services = {
    web = {
      subnet_ids                     = ["subnet-1"]
      deployment_configuration       = { strategy = "BLUE_GREEN" }
      create_infrastructure_iam_role = false
    }
  }
}

module "many" {
  source  = "terraform-aws-modules/ecs/aws//wrappers/cluster"
  version = "7.5.0"

  items = { batch = { name = "batch" } }
}

module "job" {
  source  = "terraform-aws-modules/ecs/aws//modules/service"
  version = "7.5.0"

  family                              = "job"
  create_service                      = false
  subnet_ids                          = ["subnet-1"]
  task_exec_iam_role_name             = "NotProvided"
  tasks_iam_role_name                 = "NotProvided"
  security_group_name                 = "NotProvided"
  infrastructure_iam_role_name        = "NotProvided"
  disable_v7_default_name_description = true
}

module "queue" {
  source  = "terraform-aws-modules/ecs/aws//modules/service"
  version = "7.5.0"

  name        = "queue"
  cluster_arn = module.cluster.arn
  subnet_ids  = ["subnet-1"]

  deployment_configuration            = { strategy = "ROLLING" }
  disable_v7_default_name_description = true
  create_infrastructure_iam_role      = false

  capacity_provider_strategy = {
    workers = {
      capacity_provider = module.cluster.capacity_providers["workers"].name
      weight            = 0
    }
  }

  # Version 6 applied these in the order of their keys.
  ordered_placement_strategy = [
    { type = "binpack", field = "memory" },
    { type = "spread", field = "attribute:ecs.availability-zone" },
  ]
}

variable "workers_arn" {
  type = string
}
