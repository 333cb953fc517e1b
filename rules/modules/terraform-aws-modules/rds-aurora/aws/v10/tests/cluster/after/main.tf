module "shop" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "10.2.0"

  name                        = "shop"
  engine                      = "aurora-postgresql"
  engine_version              = "16.4"
  master_username             = "shop"
  manage_master_user_password = false
  master_password_wo          = var.password
  skip_final_snapshot         = true

  cluster_instance_class = "db.r6g.large"
  instances = {
    writer = {
      copy_tags_to_snapshot                 = false
      auto_minor_version_upgrade            = false
      ca_cert_identifier                    = "rds-ca-rsa2048-g1"
      performance_insights_enabled          = true
      performance_insights_retention_period = 7
      publicly_accessible                   = false
      monitoring_interval                   = 60
      db_parameter_group_name               = var.tune ? null : "shop-instances"
    }
    # Reports need more memory.
    reader = {
      instance_class                        = "db.r6g.xlarge"
      monitoring_interval                   = 10
      copy_tags_to_snapshot                 = false
      auto_minor_version_upgrade            = false
      ca_cert_identifier                    = "rds-ca-rsa2048-g1"
      performance_insights_enabled          = true
      performance_insights_retention_period = 7
      publicly_accessible                   = false
      db_parameter_group_name               = var.tune ? null : "shop-instances"
    }
  }

  iam_role_name = "shop-monitoring"

  cluster_parameter_group = {
    name        = "shop"
    description = "Managed by Terraform"
    family      = "aurora-postgresql16"
    parameters = [
      { name = "rds.force_ssl", value = 1 },
    ]
  }

  db_parameter_group = var.tune ? {
    name        = "shop-instances"
    description = "Tuned for the shop"
    family      = "aurora-postgresql16"
  } : null

  security_group_name          = "shop-database"
  master_password_wo_version   = 1
  copy_tags_to_snapshot        = false
  preferred_backup_window      = "02:00-03:00"
  preferred_maintenance_window = "sun:05:00-sun:06:00"
  security_group_description   = "Control traffic to/from RDS Aurora shop"
  security_group_egress_rules  = { out-ipv6-0 = { cidr_ipv6 = "::/0", ip_protocol = "-1", from_port = -1, to_port = -1 } }
  security_group_ingress_rules = {
    cluster  = { referenced_security_group_id = "self" }
    office-0 = { cidr_ipv4 = "10.1.0.0/24", description = "The office" }
    servers  = { referenced_security_group_id = var.servers }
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
  value     = sensitive(var.password)
  sensitive = true
}
