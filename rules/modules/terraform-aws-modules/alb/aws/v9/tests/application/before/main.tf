module "alb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "8.7.0"

  name    = "shop"
  vpc_id  = var.vpc_id
  subnets = var.subnets

  load_balancer_create_timeout = "20m"
  load_balancer_update_timeout = "20m"
  load_balancer_delete_timeout = "20m"

  security_group_name = "shop-front"
  security_group_rules = {
    web = {
      type        = "ingress"
      protocol    = "tcp"
      from_port   = 443
      to_port     = 443
      cidr_blocks = ["0.0.0.0/0"] # The shop is public.
    }
    out = {
      type        = "egress"
      protocol    = "-1"
      from_port   = 0
      to_port     = 0
      cidr_blocks = ["10.0.0.0/16"]
    }
  }

  target_groups = [
    # The storefront takes most of the traffic.
    {
      name             = "storefront"
      backend_protocol = "http"
      backend_port     = 8080
      protocol_version = "http1"
      target_type      = "ip"
      health_check     = { path = "/health" }
      targets = {
        blue  = { target_id = "10.0.1.10", port = 8081 }
        green = { target_id = "10.0.1.11" }
      }
    },
    {
      name_prefix      = "api-"
      backend_protocol = "HTTP"
      backend_port     = 9000
      tags             = { Team = "api" }
    },
  ]

  http_tcp_listeners = [
    {
      port        = 80
      protocol    = "HTTP"
      action_type = "redirect"
      redirect    = { port = "443", protocol = "HTTPS", status_code = "HTTP_301" }
    },
    # This one forwards to the second group.
    { port = 81, protocol = "HTTP", tags = { Use = "api" } },
  ]

  https_listeners = [
    {
      port               = 443
      certificate_arn    = var.certificate
      target_group_index = 0
    },
  ]

  extra_ssl_certs = [{ https_listener_index = 0, certificate_arn = var.other_certificate }]

  https_listener_rules = [
    {
      priority   = 10
      actions    = [{ type = "forward", target_group_index = 1 }]
      conditions = [{ path_patterns = ["/api/*"], host_headers = ["shop.example.com"] }]
    },
    {
      https_listener_index = 0
      priority             = 20
      # Testers get the new release half of the time.
      actions = [{
        type = "weighted-forward"
        target_groups = [
          { target_group_index = 0, weight = 1 },
          { target_group_index = 1, weight = 1 },
        ]
      }]
      conditions = [
        { http_headers = [{ http_header_name = "X-Tester", values = ["yes"] }] },
        { query_strings = [{ key = "beta", value = "1" }] },
      ]
    },
  ]

  http_tcp_listener_rules = [
    {
      priority   = 5
      actions    = [{ type = "forward" }]
      conditions = [{ source_ips = ["10.0.0.0/8"] }, { http_request_methods = ["GET"] }]
    },
  ]

  tags                    = { Project = "shop" }
  target_group_tags       = { Layer = "backend" }
  http_tcp_listeners_tags = { Layer = "front" }
}

variable "vpc_id" {
  type = string
}

variable "subnets" {
  type = list(string)
}

variable "certificate" {
  type = string
}

variable "other_certificate" {
  type = string
}

output "load_balancer" {
  value = [module.alb.lb_id, module.alb.lb_arn, module.alb.lb_arn_suffix, module.alb.lb_dns_name, module.alb.lb_zone_id]
}

output "storefront" {
  value = [module.alb.target_group_arns[0], module.alb.target_group_arn_suffixes[0], module.alb.https_listener_arns[0]]
}

output "names" {
  value = module.alb.target_group_names
}

output "listeners" {
  value = concat(module.alb.http_tcp_listener_arns, module.alb.http_tcp_listener_ids, module.alb.https_listener_ids)
}
