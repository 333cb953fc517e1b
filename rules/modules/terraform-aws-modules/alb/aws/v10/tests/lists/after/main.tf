module "alb" {
  source  = "terraform-aws-modules/alb/aws"
  version = "10.5.0"

  name    = "shop"
  vpc_id  = "vpc-0123456789abcdef0"
  subnets = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]

  target_groups = { "0" = { name = "web", create_attachment = false } }
  listeners = {
    "0" = {
      forward = { target_group_key = "0" }
      rules = {
        "0" = {
          actions = [{
            "redirect" = { host = "example.com", status_code = "HTTP_301" }
          }]
          conditions = [{ path_pattern = { values = ["/old"] } }]
        }
      }
    }
  }
}
