module "web" {
  source  = "terraform-aws-modules/ec2-instance/aws"
  version = "5.8.0"

  name            = "web"
  instance_type   = "t4g.small"
  cpu_credits     = "standard"
  launch_template = {}
  metadata_options = {
    http_tokens = "optional"
  }
}

module "hardened" {
  source  = "terraform-aws-modules/ec2-instance/aws"
  version = "5.8.0"

  name             = "hardened"
  metadata_options = { http_tokens = "required" }
}
