variable "cores" {
  type    = number
  default = null
}

variable "cpu" {
  type    = map(number)
  default = {}
}

variable "environments" {
  type = list(string)
}

variable "conflicts" {
  type = string
}

data "aws_region" "current" {}

data "aws_ami" "anyone" {
  most_recent         = true
  allow_unsafe_filter = true

  filter {
    name   = "name"
    values = ["web-*"]
  }
}

data "aws_ami" "ours" {
  most_recent = true

  filter {
    name   = "owner-id"
    values = ["123456789012"]
  }
}

resource "aws_instance" "literal" {
  ami           = data.aws_ami.anyone.id
  instance_type = "c5.xlarge"

  cpu_options {
    core_count       = 2
    threads_per_core = 1 # licensed by thread
  }
}

resource "aws_instance" "both" {
  ami           = data.aws_ami.ours.id
  instance_type = "c5.xlarge"

  dynamic "cpu_options" {
    for_each = length(var.cpu) > 0 ? [var.cpu] : []

    content {
      core_count = cpu_options.value.cores != null ? cpu_options.value.cores : var.cores
    }
  }

  dynamic "cpu_options" {
    for_each = length(var.cpu) == 0 && var.cores != null ? [1] : []

    content {
      core_count = var.cores
    }
  }
}

resource "aws_eip" "egress" {
  domain = "vpc"
}

resource "aws_launch_template" "web" {
  ebs_optimized = true
}

resource "aws_cloudwatch_log_group" "flows" {}

resource "aws_flow_log" "main" {
  vpc_id          = "vpc-1"
  traffic_type    = "ALL"
  log_destination = aws_cloudwatch_log_group.flows.arn
}

resource "aws_batch_compute_environment" "main" {
  name = "main"
  type = "UNMANAGED"
}

resource "aws_batch_job_queue" "literal" {
  name     = "literal"
  priority = 1
  state    = "ENABLED"

  compute_environment_order {
    order               = 0
    compute_environment = aws_batch_compute_environment.main.arn
  }
}

resource "aws_batch_job_queue" "computed" {
  name     = "computed"
  priority = 1
  state    = "ENABLED"

  dynamic "compute_environment_order" {
    for_each = var.environments

    content {
      order               = compute_environment_order.key
      compute_environment = compute_environment_order.value
    }
  }
}

resource "aws_eks_addon" "dns" {
  cluster_name                = "main"
  addon_name                  = "coredns"
  resolve_conflicts_on_update = "PRESERVE"
  resolve_conflicts_on_create = "NONE"
}

resource "aws_eks_addon" "proxy" {
  cluster_name                = "main"
  addon_name                  = "kube-proxy"
  resolve_conflicts_on_update = var.conflicts
  resolve_conflicts_on_create = var.conflicts == "PRESERVE" ? "NONE" : var.conflicts
}

resource "aws_ssm_association" "patch" {
  name = "AWS-RunPatchBaseline"

  targets {
    key    = "InstanceIds"
    values = [aws_instance.literal.id]
  }
}

resource "aws_lb_listener" "web" {
  load_balancer_arn = "arn:aws:elasticloadbalancing:eu-west-1:123456789012:loadbalancer/app/web/1"

  mutual_authentication {
    mode = "passthrough"
  }

  default_action {
    type             = "forward"
    target_group_arn = "arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/web/1"
  }
}

data "aws_lb_listener_rule" "first" {
  listener_arn = aws_lb_listener.web.arn
  priority     = 1
}

output "read" {
  value = [
    data.aws_region.current.region,
    aws_eip.egress.domain == "vpc",
    aws_instance.literal.cpu_options[0].core_count,
    trimsuffix(split(":log-group:", aws_flow_log.main.log_destination)[1], ":*"),
    aws_batch_job_queue.literal.compute_environment_order[*].compute_environment,
    one(one(data.aws_lb_listener_rule.first.action[0].forward).stickiness).enabled,
  ]
}

output "conditions" {
  value = [for condition in data.aws_lb_listener_rule.first.condition : one(condition.host_header).values]
}
