module "database" {
  source  = "terraform-aws-modules/ec2-instance/aws"
  version = "6.4.0"

  name                  = "database"
  ami                   = "ami-12c6146b"
  create_security_group = false

  ebs_volumes = {
    "/dev/sdf" = {
      size = 100
      type = "gp3"
      tags = {
        Name = "database"
      }
    }
    "/dev/sdg" = {
      size = 20
      type = "gp2"
      tags = {
        Name = "database"
      }
    }
  }
}
