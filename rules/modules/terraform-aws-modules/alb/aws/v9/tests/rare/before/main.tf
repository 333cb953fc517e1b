module "alb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "8.7.0"

  name                  = "admin"
  vpc_id                = "vpc-0123456789abcdef0"
  subnets               = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]
  web_acl_arn           = "arn:aws:wafv2:eu-west-1:123456789012:regional/webacl/admin/1"
  create_security_group = true
  security_group_tags   = { Team = "network" }
  lb_tags               = { CostCentre = "admin" }

  security_group_rules = {
    peers  = { type = "ingress", protocol = "tcp", from_port = 443, to_port = 443, self = true }
    office = { type = "ingress", protocol = "tcp", from_port = 443, to_port = 443, source_security_group_id = "sg-0123456789abcdef0" }
  }

  target_groups = [
    { name = "admin", backend_protocol = "HTTP", backend_port = 80, vpc_id = "vpc-0123456789abcdef0" },
    {
      name        = "reports"
      target_type = "lambda"
      targets = {
        function = {
          target_id                = "arn:aws:lambda:eu-west-1:123456789012:function:reports"
          attach_lambda_permission = true
        }
      }
    },
  ]

  http_tcp_listeners = [
    {
      port     = 80
      protocol = "HTTP"
      forward  = { target_groups = [{ target_group_index = 0, weight = 9 }, { target_group_index = 1, weight = 1 }] }
    },
    {
      port           = 81
      protocol       = "HTTP"
      redirect       = {}
      fixed_response = {}
    },
  ]

  listener_ssl_policy_default = "ELBSecurityPolicy-TLS-1-2-2017-01"
  https_listeners_tags        = { Layer = "front" }
  https_listeners = [
    {
      port            = 443
      certificate_arn = "arn:aws:acm:eu-west-1:123456789012:certificate/admin"
      action_type     = "authenticate-cognito"
      tags            = { Login = "cognito" }
      forward         = { target_groups = [{ target_group_index = 0 }] }
      authenticate_cognito = {
        user_pool_arn              = "arn:aws:cognito-idp:eu-west-1:123456789012:userpool/admin"
        user_pool_client_id        = "admin"
        user_pool_domain           = "admin"
        on_authenticated_request   = "deny"
        on_unauthenticated_request = "allow"
      }
    },
  ]

  https_listener_rules_tags = { Layer = "routing" }
  https_listener_rules = [
    {
      tags = { Use = "reports" }
      actions = [
        {
          type                       = "authenticate-cognito"
          user_pool_arn              = "arn:aws:cognito-idp:eu-west-1:123456789012:userpool/admin"
          user_pool_client_id        = "admin"
          user_pool_domain           = "admin"
          on_authenticated_request   = "deny"
          on_unauthenticated_request = "allow"
        },
        { type = "forward", target_group_index = 1 },
      ]
      conditions = [{ path_patterns = ["/reports"] }]
    },
  ]

  http_tcp_listener_rules_tags = { Layer = "routing" }
  http_tcp_listener_rules = [
    {
      tags = { Use = "canary" }
      actions = [{
        type          = "weighted-forward"
        target_groups = [{ target_group_index = 0, weight = 1 }, { target_group_index = 1, weight = 1 }]
        stickiness    = { enabled = true }
      }]
      conditions = [{ path_patterns = ["/canary"] }]
    },
  ]
}

module "nlb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "8.7.0"

  name                  = "internal"
  load_balancer_type    = "network"
  subnets               = ["subnet-0123456789abcdef0"]
  create_security_group = true
}

output "attachments" {
  value = module.alb.target_group_attachments
}
