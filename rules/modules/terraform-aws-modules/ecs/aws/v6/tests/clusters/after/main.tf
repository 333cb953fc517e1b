module "fargate" {
  source  = "terraform-aws-modules/ecs/aws//modules/cluster"
  version = "6.12.0"

  name    = "shop"
  setting = [{ name = "containerInsights", value = "disabled" }]

  default_capacity_provider_strategy = {
    # The first two tasks never run on spot capacity.
    FARGATE = {
      base   = 2
      weight = 1
    }
    FARGATE_SPOT = {}
  }

  create_task_exec_iam_role = true
  configuration             = { execute_command_configuration = { logging = "DEFAULT" } }
  task_exec_ssm_param_arns  = ["arn:aws:ssm:*:*:parameter/*"]
  task_exec_secret_arns     = ["arn:aws:secretsmanager:*:*:secret:*"]
  task_exec_iam_statements = {
    read_config = {
      actions   = ["s3:GetObject"]
      resources = ["arn:aws:s3:::shop-config/*"]
      condition = [{ test = "Bool", variable = "aws:SecureTransport", values = ["true"] }]
      sid       = "readconfig"
    }
  }
}

module "instances" {
  source  = "terraform-aws-modules/ecs/aws"
  version = "6.12.0"

  cluster_name    = "batch"
  cluster_setting = [{ name = "containerInsights", value = "enabled" }]

  cluster_configuration = {
    execute_command_configuration = {
      log_configuration = { cloud_watch_log_group_name = "/audit/exec" }
    }
    managed_storage_configuration = { kms_key_id = "alias/storage" }
  }

  default_capacity_provider_strategy = {
    workers = {
      weight = 100
    }
  }
  autoscaling_capacity_providers = {
    workers = {
      auto_scaling_group_arn = var.workers_arn
    }
  }

  create_task_exec_iam_role = true
  task_exec_iam_statements  = { "0" = { actions = ["kms:Decrypt"], resources = ["*"] } }
  task_exec_ssm_param_arns  = ["arn:aws:ssm:*:*:parameter/*"]
  task_exec_secret_arns     = ["arn:aws:secretsmanager:*:*:secret:*"]
}

module "bare" {
  source  = "terraform-aws-modules/ecs/aws"
  version = "6.12.0"

  cluster_name          = "bare"
  cluster_configuration = { execute_command_configuration = { logging = "DEFAULT" } }
}

module "many" {
  source  = "terraform-aws-modules/ecs/aws//wrappers/cluster"
  version = "6.12.0"

  items = { batch = { cluster_name = "batch" } }
}

module "own_logs" {
  source  = "terraform-aws-modules/ecs/aws//modules/cluster"
  version = "6.12.0"

  name                        = "own-logs"
  create_cloudwatch_log_group = false
  configuration = {
    execute_command_configuration = { kms_key_id = "alias/exec", logging = "DEFAULT" }
  }
}

module "module_logs" {
  source  = "terraform-aws-modules/ecs/aws//modules/cluster"
  version = "6.12.0"

  name = "module-logs"
  default_capacity_provider_strategy = {
    for key, provider in coalesce(var.capacity_providers, {}) : key => {
      name   = try(provider.name, null)
      base   = try(provider.default_capacity_provider_strategy.base, null)
      weight = try(provider.default_capacity_provider_strategy.weight, null)
    }
  }
  configuration = {
    execute_command_configuration = { kms_key_id = "alias/exec", log_configuration = {} }
  }
}

variable "workers_arn" {
  type = string
}

variable "capacity_providers" {
  type = any
}
