module "pinned" {
  source  = "terraform-aws-modules/ec2-instance/aws"
  version = "5.8.0"

  name               = "pinned"
  ami                = "ami-12c6146b"
  ignore_ami_changes = true
  ebs_block_device   = [{ device_name = "/dev/sdf", volume_size = 10, volume_type = "gp3" }]
}

module "spot" {
  source  = "terraform-aws-modules/ec2-instance/aws"
  version = "5.8.0"

  name                 = "spot"
  ami                  = "ami-12c6146b"
  create_spot_instance = true
  enable_volume_tags   = false
  ebs_block_device     = [{ device_name = "/dev/sdf", volume_size = 10, volume_type = "gp3" }]
}
