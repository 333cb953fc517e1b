variable "ami" {
  type    = string
  default = null
}

variable "root_disks" {
  type    = any
  default = []
}

variable "interfaces" {
  type    = list(map(string))
  default = []
}

variable "launch_template" {
  type    = map(string)
  default = {}
}

module "server" {
  source  = "terraform-aws-modules/ec2-instance/aws"
  version = "6.4.0"

  ami = var.ami
  root_block_device = one(var.root_disks) == null ? null : merge(one(var.root_disks), {
    size = try(one(var.root_disks).size, one(var.root_disks).volume_size, null)
    type = try(one(var.root_disks).type, one(var.root_disks).volume_type, null)
  })
  network_interface     = length(var.interfaces) > 0 ? { for index, interface in var.interfaces : index => interface } : null
  launch_template       = length(var.launch_template) > 0 ? var.launch_template : null
  create_security_group = false
  ami_ssm_parameter     = "/aws/service/ami-amazon-linux-latest/amzn2-ami-hvm-x86_64-gp2"
}
