module "own_template" {
  source  = "terraform-aws-modules/autoscaling/aws"
  version = "6.10.0"

  name              = "web"
  launch_template   = "unused"
  target_group_arns = [var.target_group]

  scaling_policies = {
    grow = {
      policy_type     = "StepScaling"
      adjustment_type = "ChangeInCapacity"
      step_adjustment = { scaling_adjustment = 2, metric_interval_lower_bound = 0 }
    }
  }
}

module "shared_template" {
  source  = "terraform-aws-modules/autoscaling/aws"
  version = "6.10.0"

  name                   = "jobs"
  create_launch_template = false
  launch_template        = "shared"
  load_balancers         = ["classic"]
}

variable "target_group" {
  type = string
}
