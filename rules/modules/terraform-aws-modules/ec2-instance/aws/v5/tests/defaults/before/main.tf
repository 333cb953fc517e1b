module "web" {
  source  = "terraform-aws-modules/ec2-instance/aws"
  version = "4.5.0"

  name            = "web"
  instance_type   = "t4g.small"
  cpu_credits     = "standard"
  launch_template = null
}

module "hardened" {
  source  = "terraform-aws-modules/ec2-instance/aws"
  version = "4.5.0"

  name             = "hardened"
  metadata_options = { http_tokens = "required" }
}
