module "database" {
  source  = "terraform-aws-modules/ec2-instance/aws"
  version = "5.8.0"

  name = "database"
  ami  = "ami-12c6146b"

  ebs_block_device = [
    { device_name = "/dev/sdf", volume_size = 100, volume_type = "gp3", delete_on_termination = false },
    { device_name = "/dev/sdg", volume_size = 20 },
  ]
}
