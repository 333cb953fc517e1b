module "alb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "9.17.0"

  name    = "shop"
  vpc_id  = "vpc-0123456789abcdef0"
  subnets = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]

  target_groups = { for index, group in [for name, port in var.services : {
    name              = name
    protocol          = "HTTP"
    port              = port
    tags              = { Name = name }
    create_attachment = false
  }] : tostring(index) => group }
  enable_deletion_protection = false
  drop_invalid_header_fields = false
  enable_xff_client_port     = true
  security_group_description = "Managed by Terraform"
  tags                       = { Name = "shop" }
  listeners = var.listeners == null ? null : { for index, listener in [for entry_key, entry in var.listeners : merge({ for key, value in entry : key => value if !contains([
    "forward",
    "weighted_forward",
    "redirect",
    "fixed_response",
    "target_group_index",
    "action_type",
    ], key) }, { for key3, value3 in {
    forward = (try(entry.target_group_index, null) != null ? entry.target_group_index : (try(entry.weighted_forward, entry.forward, null) == null && try(entry.action_type, null) != "redirect" && try(entry.action_type, null) != "fixed-response" ? entry_key : null)) == null ? null : (try(entry.weighted_forward, entry.forward, null) != null || try(entry.action_type, null) == "redirect" || try(entry.action_type, null) == "fixed-response" ? null : { target_group_key = tostring(try(entry.target_group_index, null) != null ? entry.target_group_index : (try(entry.weighted_forward, entry.forward, null) == null && try(entry.action_type, null) != "redirect" && try(entry.action_type, null) != "fixed-response" ? entry_key : null)) })
    weighted_forward = try(entry.weighted_forward, entry.forward, null) == null ? null : merge({ for key, value in try(entry.weighted_forward, entry.forward, null) : key => value if !contains(["target_groups"], key) }, { for key2, value2 in {
      target_groups = try(try(entry.weighted_forward, entry.forward, null).target_groups, null) == null ? null : try({ for entry_key2, entry2 in merge(try(entry.weighted_forward, entry.forward, null).target_groups) : entry_key2 => merge({ for key, value in entry2 : key => value if !contains(["target_group_index", "target_group_key"], key) }, { for key, value in {
        target_group_key = try(entry2.target_group_key, null) != null ? entry2.target_group_key : (try(entry2.target_group_index, null) == null ? null : tostring(entry2.target_group_index))
        } : key => value if value != null }) }, [for entry2 in try(entry.weighted_forward, entry.forward, null).target_groups : merge({ for key, value in entry2 : key => value if !contains(["target_group_index", "target_group_key"], key) }, { for key, value in {
        target_group_key = try(entry2.target_group_key, null) != null ? entry2.target_group_key : (try(entry2.target_group_index, null) == null ? null : tostring(entry2.target_group_index))
      } : key => value if value != null })])
    } : key2 => value2 if value2 != null })
    redirect       = try(entry.action_type, null) != "redirect" ? null : try(entry.redirect, null)
    fixed_response = try(entry.action_type, null) != "fixed-response" ? null : try(entry.fixed_response, null)
  } : key3 => value3 if value3 != null })] : "http-${index}" => listener }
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
