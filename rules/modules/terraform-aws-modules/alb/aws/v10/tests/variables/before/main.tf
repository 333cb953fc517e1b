module "alb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "9.17.0"

  name        = "shop"
  vpc_id      = "vpc-0123456789abcdef0"
  subnets     = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]
  access_logs = var.access_logs
  listeners   = var.listeners

  target_groups = {
    web = { name = "web", create_attachment = false }
  }
}

variable "access_logs" {
  type    = map(string)
  default = {}
}

variable "listeners" {
  type = any
  default = {
    https = {
      port            = 443
      protocol        = "HTTPS"
      certificate_arn = "arn:aws:acm:eu-west-1:123456789012:certificate/shop"
      forward         = { target_group_key = "web" }
      rules = {
        moved = {
          actions    = [{ type = "redirect", host = "example.com", status_code = "HTTP_301" }]
          conditions = [{ query_string = { key = "old", value = "1" } }]
        }
      }
    }
  }
}
