module "alb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "8.7.0"

  name    = "shop"
  vpc_id  = "vpc-0123456789abcdef0"
  subnets = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]

  target_groups      = [for name, port in var.services : { name = name, backend_protocol = "HTTP", backend_port = port }]
  http_tcp_listeners = var.listeners
}

variable "services" {
  type    = map(number)
  default = { api = 9000, web = 8080 }
}

variable "listeners" {
  type = any
  default = [
    { port = 80, protocol = "HTTP", target_group_index = 1 },
    { port = 81, protocol = "HTTP", action_type = "redirect", redirect = { port = "80", status_code = "HTTP_301" } },
  ]
}
