module "own_template" {
  source  = "terraform-aws-modules/autoscaling/aws"
  version = "7.7.0"

  name              = "web"
  target_group_arns = [var.target_group]

  scaling_policies = {
    grow = {
      policy_type     = "StepScaling"
      adjustment_type = "ChangeInCapacity"
      step_adjustment = [{ scaling_adjustment = 2, metric_interval_lower_bound = 0 }]
    }
  }
}

module "shared_template" {
  source  = "terraform-aws-modules/autoscaling/aws"
  version = "7.7.0"

  name                   = "jobs"
  create_launch_template = false
  launch_template_id     = data.aws_launch_template.shared_template.id
  load_balancers         = ["classic"]
}

data "aws_launch_template" "shared_template" {
  name = "shared"
}

variable "target_group" {
  type = string
}
