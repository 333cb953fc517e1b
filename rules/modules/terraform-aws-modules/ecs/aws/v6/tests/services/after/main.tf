module "web" {
  source  = "terraform-aws-modules/ecs/aws//modules/service"
  version = "6.12.0"

  name        = "web"
  cluster_arn = var.cluster_arn
  subnet_ids  = ["subnet-1"]

  force_delete               = true
  deployment_circuit_breaker = { enable = true, rollback = true }
  runtime_platform           = { cpu_architecture = "ARM64" }

  load_balancer = {
    "0" = { container_name = "web", container_port = 80, target_group_arn = var.target_group_arn }
  }
  placement_constraints                 = { "0" = { type = "distinctInstance" } }
  ordered_placement_strategy            = { "0" = { type = "spread", field = "instanceId" } }
  task_definition_placement_constraints = { "0" = { type = "memberOf", expression = "attribute:tier == web" } }
  autoscaling_policies                  = {}
  autoscaling_scheduled_actions = {
    "0" = { name = "night", schedule = "cron(0 22 * * ? *)", min_capacity = 0, max_capacity = 0 }
  }

  volume = {
    # Uploads wait here.
    scratch = {}
  }

  service_connect_configuration = {
    namespace = "shop"
    service = [{
      port_name    = "http"
      client_alias = { port = 80 }
    }]
  }

  iam_role_statements      = [{ actions = ["ec2:CreateTags"], resources = ["*"], condition = [] }]
  task_exec_iam_statements = [{ actions = ["kms:Decrypt"], resources = ["*"], condition = [] }]
  task_exec_ssm_param_arns = ["arn:aws:ssm:*:*:parameter/*"]
  task_exec_secret_arns    = ["arn:aws:secretsmanager:*:*:secret:*"]
  tasks_iam_role_statements = [{
    actions   = ["s3:PutObject"]
    resources = ["arn:aws:s3:::uploads/*"]
    condition = [{ test = "Bool", variable = "aws:SecureTransport", values = ["true"] }]
  }]

  # Only the load balancer reaches the tasks.
  security_group_egress_rules = {
    all = {
      ip_protocol = "-1"
      cidr_ipv4   = "0.0.0.0/0"
    }
    all-1 = {
      ip_protocol = "-1"
      cidr_ipv6   = "::/0"
    }
  }
  security_group_ingress_rules = {
    balancer = {
      description                  = "HTTP"
      ip_protocol                  = "tcp"
      from_port                    = 80
      to_port                      = 80
      referenced_security_group_id = var.balancer_group_id
    }
    peers = {
      ip_protocol                  = "udp"
      from_port                    = 7946
      to_port                      = 7946
      referenced_security_group_id = "self"
    }
  }
}

module "shop" {
  source  = "terraform-aws-modules/ecs/aws"
  version = "6.12.0"

  cluster_name                       = "shop"
  default_capacity_provider_strategy = { FARGATE = {} }
  create_task_exec_iam_role          = true
  cluster_configuration              = { execute_command_configuration = { logging = "DEFAULT" } }
  task_exec_ssm_param_arns           = ["arn:aws:ssm:*:*:parameter/*"]
  task_exec_secret_arns              = ["arn:aws:secretsmanager:*:*:secret:*"]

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
      security_group_egress_rules = merge([
        for key, rule in { for key, rule in var.rules : key => { for name, value in rule : name => value if value != null } } : {
          for index, peer in concat(
            [for cidr in try(rule.cidr_blocks, []) : { cidr_ipv4 = cidr }],
            [for cidr in try(rule.ipv6_cidr_blocks, []) : { cidr_ipv6 = cidr }],
            [for id in try(rule.prefix_list_ids, []) : { prefix_list_id = id }],
            can(rule.source_security_group_id) ? [{ referenced_security_group_id = rule.source_security_group_id }] : [],
            try(rule.self, false) ? [{ referenced_security_group_id = "self" }] : [],
            ) : index == 0 ? key : "${key}-${index}" => merge({
              description = try(rule.description, null)
              ip_protocol = rule.protocol == "all" ? "-1" : rule.protocol
              from_port   = contains(["-1", "all"], tostring(rule.protocol)) ? null : rule.from_port
              to_port     = contains(["-1", "all"], tostring(rule.protocol)) ? null : rule.to_port
          }, peer)
        } if rule.type == "egress"
      ]...)
      security_group_ingress_rules = merge([
        for key, rule in { for key, rule in var.rules : key => { for name, value in rule : name => value if value != null } } : {
          for index, peer in concat(
            [for cidr in try(rule.cidr_blocks, []) : { cidr_ipv4 = cidr }],
            [for cidr in try(rule.ipv6_cidr_blocks, []) : { cidr_ipv6 = cidr }],
            [for id in try(rule.prefix_list_ids, []) : { prefix_list_id = id }],
            can(rule.source_security_group_id) ? [{ referenced_security_group_id = rule.source_security_group_id }] : [],
            try(rule.self, false) ? [{ referenced_security_group_id = "self" }] : [],
            ) : index == 0 ? key : "${key}-${index}" => merge({
              description = try(rule.description, null)
              ip_protocol = rule.protocol == "all" ? "-1" : rule.protocol
              from_port   = contains(["-1", "all"], tostring(rule.protocol)) ? null : rule.from_port
              to_port     = contains(["-1", "all"], tostring(rule.protocol)) ? null : rule.to_port
          }, peer)
        } if rule.type == "ingress"
      ]...)
    }
  }
}

output "task_definition" {
  value = "${module.web.task_definition_family}:${module.web.task_definition_revision}"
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
