module "alb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "10.5.0"

  name    = "shop"
  vpc_id  = var.vpc_id
  subnets = var.subnets

  security_group_ingress_rules = {
    web = { from_port = 443, to_port = 443, cidr_ipv4 = "0.0.0.0/0" }
  }

  listeners = {
    http = {
      port = 80
      weighted_forward = {
        target_groups = [{ target_group_key = "web", weight = 9 }, { target_group_key = "api", weight = 1 }]
        stickiness    = { enabled = true, duration = 60 }
      }
    }
    https = {
      port            = 443
      protocol        = "HTTPS"
      certificate_arn = var.certificate
      forward         = { target_group_key = "web" }

      rules = {
        api = {
          priority = 10
          actions = [{
            "forward" = {
              # The API has a group of its own.
              target_group_key = "api"
            }
          }]
          conditions = [
            { path_pattern = { values = ["/api/*"] } },
            { query_string = [{ key = "version", value = "2" }] },
          ]
        }
        closed = {
          priority = 20
          actions = [{
            order            = 1
            "fixed_response" = { content_type = "text/plain", status_code = 403 }
          }]
          conditions = [{ host_header = { values = ["old.example.com"] } }]
        }
      }
      ssl_policy = "ELBSecurityPolicy-TLS13-1-2-Res-2021-06"
    }
  }

  target_groups = {
    web = { name = "web", port = 8080, create_attachment = false }
    api = { name = "api", port = 9000, create_attachment = false }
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
