module "fargate" {
  source  = "terraform-aws-modules/ecs/aws//modules/cluster"
  version = "5.12.1"

  cluster_name                     = "shop"
  cluster_settings                 = { name = "containerInsights", value = "disabled" }
  cluster_service_connect_defaults = {}

  fargate_capacity_providers = {
    # The first two tasks never run on spot capacity.
    FARGATE = {
      default_capacity_provider_strategy = { weight = 1, base = 2 }
    }
    FARGATE_SPOT = {}
  }

  create_task_exec_iam_role = true
  task_exec_iam_statements = {
    read_config = {
      actions    = ["s3:GetObject"]
      resources  = ["arn:aws:s3:::shop-config/*"]
      conditions = [{ test = "Bool", variable = "aws:SecureTransport", values = ["true"] }]
    }
  }
}

module "instances" {
  source  = "terraform-aws-modules/ecs/aws"
  version = "5.12.1"

  cluster_name     = "batch"
  cluster_settings = [{ name = "containerInsights", value = "enabled" }]

  cluster_configuration = {
    execute_command_configuration = {
      log_configuration = { cloud_watch_log_group_name = "/audit/exec" }
    }
    managed_storage_configuration = { kms_key_id = "alias/storage" }
  }

  default_capacity_provider_use_fargate = false
  fargate_capacity_providers            = { FARGATE = {} }
  autoscaling_capacity_providers = {
    workers = {
      auto_scaling_group_arn             = var.workers_arn
      default_capacity_provider_strategy = { weight = 100 }
    }
  }

  create_task_exec_iam_role = true
  task_exec_iam_statements  = [{ actions = ["kms:Decrypt"], resources = ["*"] }]
}

module "bare" {
  source  = "terraform-aws-modules/ecs/aws"
  version = "5.12.1"

  cluster_name          = "bare"
  cluster_configuration = {}
}

module "many" {
  source  = "terraform-aws-modules/ecs/aws//wrappers/cluster"
  version = "5.12.1"

  items = { batch = { cluster_name = "batch" } }
}

module "own_logs" {
  source  = "terraform-aws-modules/ecs/aws//modules/cluster"
  version = "5.12.1"

  cluster_name                = "own-logs"
  create_cloudwatch_log_group = false
  cluster_configuration = {
    execute_command_configuration = { kms_key_id = "alias/exec" }
  }
}

module "module_logs" {
  source  = "terraform-aws-modules/ecs/aws//modules/cluster"
  version = "5.12.1"

  cluster_name               = "module-logs"
  fargate_capacity_providers = var.capacity_providers
  cluster_configuration = {
    execute_command_configuration = { kms_key_id = "alias/exec" }
  }
}

variable "workers_arn" {
  type = string
}

variable "capacity_providers" {
  type = any
}
