module "workers" {
  source  = "terraform-aws-modules/autoscaling/aws"
  version = "9.2.1"

  name     = "workers"
  min_size = 0
  max_size = 2

  block_device_mappings = [{ device_name = "/dev/xvda", ebs = { volume_size = 50 } }]
  network_interfaces    = [{ device_index = 0 }]

  use_mixed_instances_policy = true
  metadata_options           = null
  mixed_instances_policy = {
    launch_template = {
      override = [{ instance_type = "m5.large" }]
    }
  }

  scaling_policies = {
    grow = {
      policy_type     = "StepScaling"
      adjustment_type = "ChangeInCapacity"
      step_adjustment = [{ scaling_adjustment = 1, metric_interval_lower_bound = 0 }]
    }
  }
}
