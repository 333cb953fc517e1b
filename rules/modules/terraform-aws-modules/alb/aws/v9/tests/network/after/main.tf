module "nlb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "9.17.0"

  create             = var.enabled
  name_prefix        = "mq-"
  load_balancer_type = "network"
  vpc_id             = "vpc-0123456789abcdef0"
  subnets            = ["subnet-0123456789abcdef0"]

  target_groups = {
    "0" = {
      name              = "broker"
      protocol          = "TCP"
      port              = 5672
      tags              = { Name = "broker" }
      create_attachment = false
    }
  }
  listeners                        = { http-0 = { port = 5672, protocol = "TCP", forward = { target_group_key = "0" } } }
  enable_deletion_protection       = false
  enable_cross_zone_load_balancing = false
  create_security_group            = false
  tags                             = { Name = "mq-" }
}

variable "enabled" {
  type    = bool
  default = true
}
