module "nlb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "10.5.0"

  name               = "broker"
  load_balancer_type = "network"
  vpc_id             = "vpc-0123456789abcdef0"
  subnets            = ["subnet-0123456789abcdef0"]

  listeners = {
    split = {
      port     = 5671
      protocol = "TCP"
      forward  = { target_groups = [{ target_group_key = "first" }] }
    }
    tcp = {
      port     = 5672
      protocol = "TCP"
      forward  = { target_group_arn = "arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/other/1" }
    }
  }

  target_groups = {
    first = {
      protocol            = "TCP"
      create_attachment   = false
      stickiness          = { enabled = true, type = "source_ip" }
      target_health_state = { unhealthy_draining_interval = 0, enable_unhealthy_connection_termination = true }
    }
    second = {
      protocol          = "TCP"
      create_attachment = false
      stickiness        = { type = "source_ip" }
    }
  }
}

module "functions" {
  source  = "terraform-aws-modules/alb/aws"
  version = "10.5.0"

  name                  = "functions"
  subnets               = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]
  create_security_group = false

  listeners = {
    http = {
      forward = { target_group_key = "reports" }
      rules = {
        elsewhere = {
          listener_arn = "arn:aws:elasticloadbalancing:eu-west-1:123456789012:listener/app/other/1/2"
          actions = [{
            "forward" = { target_group_key = "reports" }
          }]
          conditions = [{ path_pattern = { values = ["/reports"] } }]
        }
      }
    }
  }

  target_groups = {
    reports = { target_type = "lambda", target_id = "arn:aws:lambda:eu-west-1:123456789012:function:reports" }
  }
}
