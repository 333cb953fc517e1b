module "report" {
  source  = "terraform-aws-modules/ecs/aws//modules/container-definition"
  version = "5.12.1"

  name  = "report"
  image = "report:1"

  dependencies             = [{ containerName = "init", condition = "SUCCESS" }]
  disable_networking       = false
  dns_search_domains       = ["corp.example"]
  dns_servers              = ["10.0.0.2"]
  docker_labels            = { team = "data" }
  docker_security_options  = ["no-new-privileges"]
  environment_files        = [{ type = "s3", value = "arn:aws:s3:::config/report.env" }]
  extra_hosts              = [{ hostname = "db", ipAddress = "10.0.0.9" }]
  firelens_configuration   = {}
  health_check             = { command = ["CMD", "true"] }
  linux_parameters         = { sharedMemorySize = 64 }
  memory_reservation       = 128
  mount_points             = [{ sourceVolume = "data", containerPath = "/data" }]
  port_mappings            = [{ containerPort = 80 }]
  pseudo_terminal          = true
  readonly_root_filesystem = false
  repository_credentials   = { credentialsParameter = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:hub" }
  resource_requirements    = [{ type = "GPU", value = "1" }]
  start_timeout            = 10
  stop_timeout             = 20
  system_controls          = [{ namespace = "net.core.somaxconn", value = "1024" }]
  volumes_from             = [{ sourceContainer = "init" }]
  working_directory        = "/srv"
}

module "shop" {
  source  = "terraform-aws-modules/ecs/aws"
  version = "5.12.1"

  cluster_name               = "shop"
  fargate_capacity_providers = { FARGATE = {} }

  services = {
    web = {
      subnet_ids = ["subnet-1"]

      container_definition_defaults = {
        readonly_root_filesystem = false
      }

      container_definitions = {
        (local.container) = {
          create                 = true
          image                  = "web:1"
          enable_execute_command = true
          # The router ships these logs.
          enable_cloudwatch_logging = false
          log_configuration         = { logDriver = "awsfirelens" }
        }
        router = {
          image                       = "fluent-bit:3"
          user                        = "1000"
          readonly_root_filesystem    = true
          create_cloudwatch_log_group = false
          log_configuration = {
            options = { awslogs-group = "/shared", awslogs-region = "eu-west-1", awslogs-stream-prefix = "router" }
          }
        }
        debug = {
          create                      = false
          image                       = "busybox:1"
          enable_cloudwatch_logging   = false
          create_cloudwatch_log_group = true
        }
      }
    }
  }
}

locals {
  container = "web"
}
