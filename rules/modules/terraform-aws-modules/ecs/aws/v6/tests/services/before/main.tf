module "web" {
  source  = "terraform-aws-modules/ecs/aws//modules/service"
  version = "5.12.1"

  name        = "web"
  cluster_arn = var.cluster_arn
  subnet_ids  = ["subnet-1"]

  force_delete               = true
  alarms                     = {}
  deployment_circuit_breaker = { enable = true, rollback = true }
  deployment_controller      = {}
  ephemeral_storage          = {}
  proxy_configuration        = {}
  scale                      = {}
  service_registries         = {}
  runtime_platform           = { cpu_architecture = "ARM64" }
  inference_accelerator      = {}

  capacity_provider_strategy            = {}
  load_balancer                         = [{ container_name = "web", container_port = 80, target_group_arn = var.target_group_arn }]
  placement_constraints                 = [{ type = "distinctInstance" }]
  ordered_placement_strategy            = [{ type = "spread", field = "instanceId" }]
  task_definition_placement_constraints = [{ type = "memberOf", expression = "attribute:tier == web" }]
  autoscaling_policies                  = []
  autoscaling_scheduled_actions         = [{ name = "night", schedule = "cron(0 22 * * ? *)", min_capacity = 0, max_capacity = 0 }]

  volume = {
    # Uploads wait here.
    scratch = {}
  }

  service_connect_configuration = {
    namespace = "shop"
    service = {
      port_name    = "http"
      client_alias = { port = 80 }
    }
  }

  iam_role_statements      = { tags = { actions = ["ec2:CreateTags"], resources = ["*"], conditions = [] } }
  task_exec_iam_statements = [{ actions = ["kms:Decrypt"], resources = ["*"], conditions = [] }]
  tasks_iam_role_statements = {
    uploads = {
      actions    = ["s3:PutObject"]
      resources  = ["arn:aws:s3:::uploads/*"]
      conditions = [{ test = "Bool", variable = "aws:SecureTransport", values = ["true"] }]
    }
  }

  security_group_rules = {
    # Only the load balancer reaches the tasks.
    balancer = {
      type                     = "ingress"
      protocol                 = "tcp"
      from_port                = 80
      to_port                  = 80
      description              = "HTTP"
      source_security_group_id = var.balancer_group_id
    }
    peers = { type = "ingress", protocol = "udp", from_port = 7946, to_port = 7946, self = true }
    all = {
      type             = "egress"
      protocol         = "-1"
      from_port        = 0
      to_port          = 0
      cidr_blocks      = ["0.0.0.0/0"]
      ipv6_cidr_blocks = ["::/0"]
    }
  }
}

module "shop" {
  source  = "terraform-aws-modules/ecs/aws"
  version = "5.12.1"

  cluster_name               = "shop"
  fargate_capacity_providers = { FARGATE = {} }
  create_task_exec_iam_role  = true

  services = {
    api = {
      subnet_ids                            = ["subnet-1"]
      force_delete                          = true
      service_tags                          = { team = "shop" }
      task_exec_iam_policy_path             = "/shop/"
      task_definition_placement_constraints = {}
      create_task_exec_iam_role             = false
      deployment_controller                 = { type = "EXTERNAL" }
      load_balancer                         = { api = { container_name = "api", container_port = 80, target_group_arn = var.target_group_arn } }
      security_group_rules                  = var.rules
    }
  }
}

output "task_definition" {
  value = module.web.task_definition_family_revision
}

variable "cluster_arn" {
  type = string
}

variable "target_group_arn" {
  type = string
}

variable "balancer_group_id" {
  type = string
}

variable "rules" {
  type = any
}
