module "cluster" {
  source  = "terraform-aws-modules/ecs/aws"
  version = "7.5.0"

  cluster_name = "batch"

  default_capacity_provider_strategy = {
    workers = {
      weight = 100
    }
  }
  cluster_capacity_providers          = ["FARGATE"]
  cluster_configuration               = { execute_command_configuration = { logging = "DEFAULT" } }
  disable_v7_default_name_description = true
  capacity_providers = {
    workers = {
      auto_scaling_group_provider = {
        auto_scaling_group_arn = var.workers_arn
      }
    }
  }

  services = {
    queue = {
      subnet_ids = ["subnet-1"]
      container_definitions = { worker = {
        image              = "worker:1"
        user               = "0"
        restartPolicy      = { enabled = false }
        versionConsistency = ""
      } }
      ordered_placement_strategy = [{ type = "binpack", field = "memory" }]
      task_exec_ssm_param_arns   = ["arn:aws:ssm:*:*:parameter/*"]
      task_exec_secret_arns      = ["arn:aws:secretsmanager:*:*:secret:*"]
      security_group_ingress_rules = {
        peers = {
          ip_protocol                  = "tcp"
          from_port                    = 7946
          to_port                      = 7946
          referenced_security_group_id = "self"
        }
      }
    }
  }
}

variable "workers_arn" {
  type = string
}
