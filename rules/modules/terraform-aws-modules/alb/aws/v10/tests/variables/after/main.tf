module "alb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "10.5.0"

  name        = "shop"
  vpc_id      = "vpc-0123456789abcdef0"
  subnets     = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]
  access_logs = one([for value in [var.access_logs] : value if length(value) > 0])
  listeners = var.listeners == null ? null : { for entry_key, entry in var.listeners : entry_key => merge(entry, {
    ssl_policy = try(entry.ssl_policy, null) != null ? entry.ssl_policy : (contains(["HTTPS", "TLS"], coalesce(try(entry.protocol, null), "HTTP")) ? "ELBSecurityPolicy-TLS13-1-2-Res-2021-06" : null)
    forward    = try(entry.forward, null) == null ? null : merge(entry.forward, { target_group_arn = try(entry.forward.arn, entry.forward.target_group_arn, null) })
    weighted_forward = try(entry.weighted_forward, null) == null ? null : merge(entry.weighted_forward, {
      target_groups = try(entry.weighted_forward.target_groups, null) == null ? null : [for entry2 in entry.weighted_forward.target_groups : merge(entry2, { target_group_arn = try(entry2.arn, entry2.target_group_arn, null) })]
      stickiness    = try(entry.weighted_forward.stickiness, null) == null ? null : merge(entry.weighted_forward.stickiness, { duration = coalesce(try(entry.weighted_forward.stickiness.duration, null), 60) })
    })
    rules = try(entry.rules, null) == null ? null : { for entry_key2, entry2 in entry.rules : entry_key2 => merge(entry2, {
      actions = try(entry2.actions, null) == null ? null : [
        for action in [for entry3 in entry2.actions : merge({ for key, value in entry3 : key => value if !contains(["target_groups", "stickiness"], key) }, { for key2, value2 in {
          target_groups = try(entry3.target_groups, null) == null ? null : try({ for entry_key4, entry4 in merge(entry3.target_groups) : entry_key4 => merge({ for key, value in entry4 : key => value if !contains(["arn", "target_group_arn"], key) }, { for key, value in { target_group_arn = try(entry4.arn, entry4.target_group_arn, null) } : key => value if value != null }) }, [for entry4 in entry3.target_groups : merge({ for key, value in entry4 : key => value if !contains(["arn", "target_group_arn"], key) }, { for key, value in { target_group_arn = try(entry4.arn, entry4.target_group_arn, null) } : key => value if value != null })])
          stickiness    = try(entry3.stickiness, null) == null ? null : merge(entry3.stickiness, { duration = coalesce(try(entry3.stickiness.duration, null), 60) })
          } : key2 => value2 if value2 != null })] : {
          order                          = try(action.order, null)
          replace(action.type, "-", "_") = { for key, value in action : key => value if !contains(["type", "order"], key) }
        }
      ]
      conditions = try(entry2.conditions, null) == null ? null : flatten([for condition in [for entry3 in entry2.conditions : merge({ for key, value in entry3 : key => value if !contains(["query_string"], key) }, { for key, value in {
        query_string = try(entry3.query_string, null) == null ? null : flatten([entry3.query_string])
      } : key => value if value != null })] : [for kind, test in condition : { (kind) = test }]])
    }) }
  }) }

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
