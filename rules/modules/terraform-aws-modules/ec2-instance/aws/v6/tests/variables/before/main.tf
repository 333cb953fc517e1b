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
  version = "5.8.0"

  ami               = var.ami
  root_block_device = var.root_disks
  network_interface = var.interfaces
  launch_template   = var.launch_template
}
