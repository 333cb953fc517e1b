module "web" {
  source  = "terraform-aws-modules/ec2-instance/aws"
  version = "6.4.0"

  name          = "web"
  ami           = "ami-12c6146b"
  instance_type = "m5.large"
  cpu_options = {
    core_count       = 1
    threads_per_core = 2
  }

  root_block_device = {
    encrypted = true
    size      = 30 # logs need the room
    type      = "gp3"
  }
  ephemeral_block_device = { "/dev/sdb" = { device_name = "/dev/sdb", virtual_name = "ephemeral0" } }

  maintenance_options   = { auto_recovery = "default" }
  metadata_options      = null
  create_security_group = false

  tags = { Team = "shop" }
}

module "batch" {
  source  = "terraform-aws-modules/ec2-instance/aws"
  version = "6.4.0"

  name                 = "batch"
  create_spot_instance = true
  cpu_options          = { core_count = 2 }
  network_interface    = { "0" = { device_index = 0, network_interface_id = "eni-0123456789abcdef0" } }

  tags                  = { Name = "nightly" }
  instance_tags         = { Name = "nightly-batch" }
  volume_tags           = { Name = "scratch" }
  create_security_group = false
  ami_ssm_parameter     = "/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2"
}
