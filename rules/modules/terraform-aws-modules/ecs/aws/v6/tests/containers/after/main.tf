module "report" {
  source  = "terraform-aws-modules/ecs/aws//modules/container-definition"
  version = "6.12.0"

  name  = "report"
  image = "report:1"

  dependsOn                              = [{ containerName = "init", condition = "SUCCESS" }]
  disableNetworking                      = false
  dnsSearchDomains                       = ["corp.example"]
  dnsServers                             = ["10.0.0.2"]
  dockerLabels                           = { team = "data" }
  dockerSecurityOptions                  = ["no-new-privileges"]
  environmentFiles                       = [{ type = "s3", value = "arn:aws:s3:::config/report.env" }]
  extraHosts                             = [{ hostname = "db", ipAddress = "10.0.0.9" }]
  healthCheck                            = { command = ["CMD", "true"] }
  linuxParameters                        = { sharedMemorySize = 64 }
  memoryReservation                      = 128
  mountPoints                            = [{ sourceVolume = "data", containerPath = "/data" }]
  portMappings                           = [{ containerPort = 80 }]
  pseudoTerminal                         = true
  readonlyRootFilesystem                 = false
  repositoryCredentials                  = { credentialsParameter = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:hub" }
  resourceRequirements                   = [{ type = "GPU", value = "1" }]
  startTimeout                           = 10
  stopTimeout                            = 20
  systemControls                         = [{ namespace = "net.core.somaxconn", value = "1024" }]
  volumesFrom                            = [{ sourceContainer = "init" }]
  workingDirectory                       = "/srv"
  restartPolicy                          = { enabled = false }
  versionConsistency                     = ""
  cloudwatch_log_group_retention_in_days = 30
  service                                = ""
}

module "shop" {
  source  = "terraform-aws-modules/ecs/aws"
  version = "6.12.0"

  cluster_name                       = "shop"
  default_capacity_provider_strategy = { FARGATE = {} }
  cluster_configuration              = { execute_command_configuration = { logging = "DEFAULT" } }

  services = {
    web = {
      subnet_ids = ["subnet-1"]

      container_definitions = {
        (local.container) = {
          image = "web:1"
          # The router ships these logs.
          enable_cloudwatch_logging = false
          logConfiguration          = { logDriver = "awsfirelens" }
          readonlyRootFilesystem    = false
          linuxParameters = {
            initProcessEnabled = true
          }
          create_cloudwatch_log_group = false
          user                        = "0"
          restartPolicy               = { enabled = false }
          versionConsistency          = ""
        }
        router = {
          readonlyRootFilesystem      = true
          image                       = "fluent-bit:3"
          user                        = "1000"
          create_cloudwatch_log_group = false
          logConfiguration = {
            options   = { awslogs-group = "/shared", awslogs-region = "eu-west-1", awslogs-stream-prefix = "router" }
            logDriver = "awslogs"
          }
          restartPolicy      = { enabled = false }
          versionConsistency = ""
        }
        debug = {
          readonlyRootFilesystem      = false
          create                      = false
          image                       = "busybox:1"
          enable_cloudwatch_logging   = false
          create_cloudwatch_log_group = false
          user                        = "0"
          restartPolicy               = { enabled = false }
          versionConsistency          = ""
        }
      }
      task_exec_ssm_param_arns = ["arn:aws:ssm:*:*:parameter/*"]
      task_exec_secret_arns    = ["arn:aws:secretsmanager:*:*:secret:*"]
    }
  }
}

locals {
  container = "web"
}
