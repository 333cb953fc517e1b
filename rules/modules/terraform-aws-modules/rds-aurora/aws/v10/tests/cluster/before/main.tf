module "shop" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "9.16.1"

  name                        = "shop"
  engine                      = "aurora-postgresql"
  engine_version              = "16.4"
  master_username             = "shop"
  manage_master_user_password = false
  master_password             = var.password
  skip_final_snapshot         = true

  instance_class                        = "db.r6g.large"
  auto_minor_version_upgrade            = false
  ca_cert_identifier                    = "rds-ca-rsa2048-g1"
  performance_insights_enabled          = true
  performance_insights_retention_period = 7
  publicly_accessible                   = false
  instances = {
    writer = {}
    # Reports need more memory.
    reader = { instance_class = "db.r6g.xlarge", monitoring_interval = 10 }
  }

  monitoring_interval            = 60
  iam_role_name                  = "shop-monitoring"
  iam_role_force_detach_policies = false

  create_db_cluster_parameter_group = true
  db_cluster_parameter_group_name   = "shop"
  db_cluster_parameter_group_family = "aurora-postgresql16"
  db_cluster_parameter_group_parameters = [
    { name = "rds.force_ssl", value = 1 },
  ]

  create_db_parameter_group      = var.tune
  db_parameter_group_name        = "shop-instances"
  db_parameter_group_family      = "aurora-postgresql16"
  db_parameter_group_description = "Tuned for the shop"

  serverlessv2_scaling_configuration = {}

  security_group_name = "shop-database"
  security_group_rules = {
    office = {
      cidr_blocks = ["10.1.0.0/24"]
      description = "The office"
    }
    servers = { source_security_group_id = var.servers }
    cluster = { self = true }
    out = {
      type             = "egress"
      protocol         = "all"
      from_port        = 0
      to_port          = 0
      ipv6_cidr_blocks = ["::/0"]
    }
  }
}

variable "password" {
  type      = string
  sensitive = true
}

variable "servers" {
  type = string
}

variable "tune" {
  type    = bool
  default = true
}

output "password" {
  value     = module.shop.cluster_master_password
  sensitive = true
}
