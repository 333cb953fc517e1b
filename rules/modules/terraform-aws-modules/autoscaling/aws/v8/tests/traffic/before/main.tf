module "web" {
  source  = "terraform-aws-modules/autoscaling/aws"
  version = "7.7.0"

  name              = "web"
  target_group_arns = [var.blue, var.green]
  load_balancers    = ["classic"]
}

module "api" {
  source  = "terraform-aws-modules/autoscaling/aws"
  version = "7.7.0"

  name                             = "api"
  create_traffic_source_attachment = true
  traffic_source_identifier        = var.blue
  traffic_source_type              = "vpc-lattice"
}

module "jobs" {
  source  = "terraform-aws-modules/autoscaling/aws"
  version = "7.7.0"

  name              = "jobs"
  target_group_arns = var.target_groups
}

variable "blue" {
  type = string
}

variable "green" {
  type = string
}

variable "target_groups" {
  type = list(string)
}
