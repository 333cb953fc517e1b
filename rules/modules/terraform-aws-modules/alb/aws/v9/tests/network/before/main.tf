module "nlb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "8.7.0"

  create_lb          = var.enabled
  name_prefix        = "mq-"
  load_balancer_type = "network"
  vpc_id             = "vpc-0123456789abcdef0"
  subnets            = ["subnet-0123456789abcdef0"]

  target_groups      = [{ name = "broker", backend_protocol = "TCP", backend_port = 5672 }]
  http_tcp_listeners = [{ port = 5672, protocol = "TCP" }]
}

variable "enabled" {
  type    = bool
  default = true
}
