module "workers" {
  source  = "terraform-aws-modules/autoscaling/aws"
  version = "9.2.1"

  name     = "workers"
  image_id = "ami-0123456789abcdef0"
  min_size = 0
  max_size = 6
  timeouts = {
    delete = "25m"
  } # Jobs take long to drain.

  use_mixed_instances_policy = true
  metadata_options           = null
  mixed_instances_policy = {
    instances_distribution = { on_demand_base_capacity = 1 }
    launch_template = {
      override = [
        # The cheapest type comes first.
        { instance_type = "m5.large", weighted_capacity = "1" },
        { instance_type = "m5.xlarge", weighted_capacity = "2" },
      ]
    }
  }

  schedules = var.sleep_at_night ? {
    night = { min_size = 0, max_size = 0, desired_capacity = 0, recurrence = "0 20 * * *" }
  } : null

  scaling_policies = {
    queue = {
      policy_type = "TargetTrackingScaling"
      enabled     = false
      target_tracking_configuration = {
        target_value = 100
        customized_metric_specification = {
          metric_name      = "ApproximateNumberOfMessagesVisible"
          namespace        = "AWS/SQS"
          statistic        = "Average"
          metric_dimension = [{ name = "QueueName", value = "jobs" }]
        }
      }
    }
  }
}

module "spot" {
  source  = "terraform-aws-modules/autoscaling/aws"
  version = "9.2.1"

  name                       = "spot"
  min_size                   = 0
  max_size                   = 2
  use_mixed_instances_policy = true
  mixed_instances_policy = {
    instances_distribution = { on_demand_percentage_above_base_capacity = 0 }
    launch_template        = {}
  }

  metadata_options           = { http_endpoint = "enabled" }
  license_specifications     = [{ license_configuration_arn = "arn:aws:license-manager:eu-west-1:123456789012:license-configuration:lic-1" }]
}

module "bare" {
  source  = "terraform-aws-modules/autoscaling/aws"
  version = "9.2.1"

  name                       = "bare"
  min_size                   = 0
  max_size                   = 1
  use_mixed_instances_policy = true
  security_groups            = ["sg-0123456789abcdef0"]
  metadata_options           = null
  instance_refresh           = one([for value in [var.instance_refresh] : value if length(value) > 0])
  mixed_instances_policy     = { launch_template = {} }
}

variable "sleep_at_night" {
  type    = bool
  default = true
}

variable "instance_refresh" {
  type    = any
  default = {}
}
