module "alb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "9.17.0"

  name    = "shop"
  vpc_id  = var.vpc_id
  subnets = var.subnets

  timeouts = {
    create = "20m"
    update = "20m"
    delete = "20m"
  }

  security_group_name         = "shop-front"
  security_group_egress_rules = { out-0 = { cidr_ipv4 = "10.0.0.0/16", ip_protocol = "-1" } }
  security_group_ingress_rules = {
    web-0 = {
      ip_protocol = "tcp"
      from_port   = 443
      to_port     = 443
      # The shop is public.
      cidr_ipv4 = "0.0.0.0/0"
    }
  }

  target_groups = {
    # The storefront takes most of the traffic.
    "0" = {
      name              = "storefront"
      protocol          = "HTTP"
      port              = 8080
      protocol_version  = "HTTP1"
      target_type       = "ip"
      health_check      = { path = "/health" }
      tags              = { Layer = "backend", Name = "storefront" }
      create_attachment = false
    }
    "1" = {
      name_prefix       = "api-"
      protocol          = "HTTP"
      port              = 9000
      tags              = { Layer = "backend", Team = "api", Name = "api-" }
      create_attachment = false
    }
  }

  # This one forwards to the second group.
  listeners = {
    https-0 = {
      port                        = 443
      certificate_arn             = var.certificate
      forward                     = { target_group_key = "0" }
      protocol                    = "HTTPS"
      ssl_policy                  = "ELBSecurityPolicy-2016-08"
      additional_certificate_arns = [var.other_certificate]
      rules = {
        rule-0 = {
          priority = 10
          actions  = [{ type = "forward", target_group_key = "1" }]
          conditions = [{
            path_pattern = {
              values = ["/api/*"]
            }
            host_header = {
              values = ["shop.example.com"]
            }
          }]
        }
        rule-1 = {
          priority = 20
          # Testers get the new release half of the time.
          actions = [{
            type = "weighted-forward"
            target_groups = [
              { target_group_key = "0", weight = 1 },
              { target_group_key = "1", weight = 1 },
            ]
            stickiness = { enabled = false, duration = 1 }
          }]
          conditions = [
            { http_header = { http_header_name = "X-Tester", values = ["yes"] } },
            { query_string = [{ key = "beta", value = "1" }] },
          ]
        }
      }
    }
    http-0 = {
      port     = 80
      protocol = "HTTP"
      redirect = { port = "443", protocol = "HTTPS", status_code = "HTTP_301" }
      tags     = { Layer = "front" }
      rules = {
        rule-0 = {
          priority = 5
          actions  = [{ type = "forward", target_group_key = "0" }]
          conditions = [{
            source_ip = {
              values = ["10.0.0.0/8"]
            }
            }, {
            http_request_method = {
              values = ["GET"]
            }
          }]
        }
      }
    }
    http-1 = { port = 81, protocol = "HTTP", tags = { Layer = "front", Use = "api" }, forward = { target_group_key = "1" } }
  }

  tags                       = { Name = "shop", Project = "shop" }
  enable_deletion_protection = false
  drop_invalid_header_fields = false
  enable_xff_client_port     = true
  security_group_description = "Managed by Terraform"
  security_group_tags        = { Name = "shop-front" }
  additional_target_group_attachments = {
    "0.blue"  = { target_group_key = "0", target_id = "10.0.1.10", port = 8081 }
    "0.green" = { target_group_key = "0", target_id = "10.0.1.11", target_type = "lambda" }
  }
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
  value = [module.alb.id, module.alb.arn, module.alb.arn_suffix, module.alb.dns_name, module.alb.zone_id]
}

output "storefront" {
  value = [module.alb.target_groups["0"].arn, module.alb.target_groups["0"].arn_suffix, module.alb.listeners["https-0"].arn]
}

output "names" {
  value = [for index in range(length(module.alb.target_groups)) : module.alb.target_groups[tostring(index)].name]
}

output "listeners" {
  value = concat([for index in range(length(module.alb.listeners)) : module.alb.listeners["http-${index}"].arn if contains(keys(module.alb.listeners), "http-${index}")], [for index in range(length(module.alb.listeners)) : module.alb.listeners["http-${index}"].id if contains(keys(module.alb.listeners), "http-${index}")], [for index in range(length(module.alb.listeners)) : module.alb.listeners["https-${index}"].id if contains(keys(module.alb.listeners), "https-${index}")])
}
