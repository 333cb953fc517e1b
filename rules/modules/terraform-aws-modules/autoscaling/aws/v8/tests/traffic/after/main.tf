module "web" {
  source  = "terraform-aws-modules/autoscaling/aws"
  version = "8.3.1"

  name = "web"
  traffic_source_attachments = {
    target-group-0  = { traffic_source_identifier = var.blue }
    target-group-1  = { traffic_source_identifier = var.green }
    load-balancer-0 = { traffic_source_identifier = "classic", traffic_source_type = "elb" }
  }
}

module "api" {
  source  = "terraform-aws-modules/autoscaling/aws"
  version = "8.3.1"

  name = "api"
  traffic_source_attachments = {
    default = {
      traffic_source_identifier = var.blue
      traffic_source_type       = "vpc-lattice"
    }
  }
}

module "jobs" {
  source  = "terraform-aws-modules/autoscaling/aws"
  version = "8.3.1"

  name                       = "jobs"
  traffic_source_attachments = { for index, arn in var.target_groups : "target-group-${index}" => { traffic_source_identifier = arn } }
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
