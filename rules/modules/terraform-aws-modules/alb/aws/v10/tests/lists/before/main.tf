module "alb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "9.17.0"

  name    = "shop"
  vpc_id  = "vpc-0123456789abcdef0"
  subnets = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]

  target_groups = [{ name = "web", create_attachment = false }]
  listeners = [{
    forward = { target_group_key = "0" }
    rules = [{
      actions    = [{ type = "redirect", host = "example.com", status_code = "HTTP_301" }]
      conditions = [{ path_pattern = { values = ["/old"] } }]
    }]
  }]
}
