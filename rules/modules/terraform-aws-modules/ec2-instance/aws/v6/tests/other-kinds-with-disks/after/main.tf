module "pinned" {
  source  = "terraform-aws-modules/ec2-instance/aws"
  version = "6.4.0"

  name                  = "pinned"
  ami                   = "ami-12c6146b"
  ignore_ami_changes    = true
  create_security_group = false
  ebs_volumes = {
    "/dev/sdf" = {
      size = 10
      type = "gp3"
      tags = {
        Name = "pinned"
      }
    }
  }
}

module "spot" {
  source  = "terraform-aws-modules/ec2-instance/aws"
  version = "6.4.0"

  name                  = "spot"
  ami                   = "ami-12c6146b"
  create_spot_instance  = true
  enable_volume_tags    = false
  ebs_volumes           = { "/dev/sdf" = { size = 10, type = "gp3" } }
  create_security_group = false
}
