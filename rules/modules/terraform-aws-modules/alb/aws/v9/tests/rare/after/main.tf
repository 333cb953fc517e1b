module "alb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "9.17.0"

  name                       = "admin"
  vpc_id                     = "vpc-0123456789abcdef0"
  subnets                    = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]
  web_acl_arn                = "arn:aws:wafv2:eu-west-1:123456789012:regional/webacl/admin/1"
  create_security_group      = true
  security_group_tags        = { Team = "network", Name = "admin" }
  tags                       = { Name = "admin", CostCentre = "admin" }
  enable_deletion_protection = false
  drop_invalid_header_fields = false
  enable_xff_client_port     = true
  associate_web_acl          = true
  security_group_description = "Managed by Terraform"

  security_group_egress_rules = {}
  security_group_ingress_rules = {
    office = { ip_protocol = "tcp", from_port = 443, to_port = 443, referenced_security_group_id = "sg-0123456789abcdef0" }
  }

  target_groups = {
    "0" = {
      name              = "admin"
      protocol          = "HTTP"
      port              = 80
      vpc_id            = "vpc-0123456789abcdef0"
      tags              = { Name = "admin" }
      create_attachment = false
    }
    "1" = {
      name                     = "reports"
      target_type              = "lambda"
      tags                     = { Name = "reports" }
      target_id                = "arn:aws:lambda:eu-west-1:123456789012:function:reports"
      attach_lambda_permission = true
    }
  }

  listeners = {
    http-0 = {
      port             = 80
      protocol         = "HTTP"
      weighted_forward = { target_groups = [{ target_group_key = "0", weight = 9 }, { target_group_key = "1", weight = 1 }] }
      rules = {
        rule-0 = {
          tags = { Layer = "routing", Use = "canary" }
          actions = [{
            type          = "weighted-forward"
            target_groups = [{ target_group_key = "0", weight = 1 }, { target_group_key = "1", weight = 1 }]
            stickiness    = { enabled = true, duration = 1 }
          }]
          conditions = [{
            path_pattern = {
              values = ["/canary"]
            }
          }]
        }
      }
    }
    http-1 = {
      port     = 81
      protocol = "HTTP"
      forward  = { target_group_key = "1" }
    }
    https-0 = {
      port            = 443
      certificate_arn = "arn:aws:acm:eu-west-1:123456789012:certificate/admin"
      tags            = { Layer = "front", Login = "cognito" }
      authenticate_cognito = {
        user_pool_arn              = "arn:aws:cognito-idp:eu-west-1:123456789012:userpool/admin"
        user_pool_client_id        = "admin"
        user_pool_domain           = "admin"
        on_unauthenticated_request = "deny"
      }
      forward    = { target_group_key = "0" }
      protocol   = "HTTPS"
      ssl_policy = "ELBSecurityPolicy-TLS-1-2-2017-01"
      rules = {
        rule-0 = {
          tags = { Layer = "routing", Use = "reports" }
          actions = [
            {
              type                       = "authenticate-cognito"
              user_pool_arn              = "arn:aws:cognito-idp:eu-west-1:123456789012:userpool/admin"
              user_pool_client_id        = "admin"
              user_pool_domain           = "admin"
              on_unauthenticated_request = "deny"
            },
            { type = "forward", target_group_key = "1" },
          ]
          conditions = [{
            path_pattern = {
              values = ["/reports"]
            }
          }]
        }
      }
    }
  }
}

module "nlb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "9.17.0"

  name                             = "internal"
  load_balancer_type               = "network"
  subnets                          = ["subnet-0123456789abcdef0"]
  create_security_group            = false
  enable_deletion_protection       = false
  enable_cross_zone_load_balancing = false
  tags                             = { Name = "internal" }
}

output "attachments" {
  value = module.alb.target_group_attachments
}
