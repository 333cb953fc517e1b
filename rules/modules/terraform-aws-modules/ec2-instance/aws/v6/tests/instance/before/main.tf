module "web" {
  source  = "terraform-aws-modules/ec2-instance/aws"
  version = "5.8.0"

  name                 = "web"
  ami                  = "ami-12c6146b"
  instance_type        = "m5.large"
  cpu_core_count       = 1
  cpu_threads_per_core = 2

  root_block_device = [
    {
      encrypted   = true
      volume_size = 30 # logs need the room
      volume_type = "gp3"
    },
  ]
  ephemeral_block_device = [{ device_name = "/dev/sdb", virtual_name = "ephemeral0" }]

  capacity_reservation_specification = {}
  launch_template                    = {}
  maintenance_options                = { auto_recovery = "default" }
  metadata_options                   = {}
  private_dns_name_options           = {}

  tags = { Team = "shop" }
}

module "batch" {
  source  = "terraform-aws-modules/ec2-instance/aws"
  version = "5.8.0"

  name                        = "batch"
  create_spot_instance        = true
  spot_block_duration_minutes = 60
  cpu_options                 = { core_count = 2 }
  network_interface           = [{ device_index = 0, network_interface_id = "eni-0123456789abcdef0" }]

  tags          = { Name = "nightly" }
  instance_tags = { Name = "nightly-batch" }
  volume_tags   = { Name = "scratch" }
}
