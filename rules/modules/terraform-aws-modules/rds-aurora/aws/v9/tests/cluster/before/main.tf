module "shop" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "8.5.0"

  name                   = "shop"
  engine                 = "aurora-postgresql"
  create_monitoring_role = false
  monitoring_role_arn    = "arn:aws:iam::123456789012:role/monitoring"
}

module "serverless" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "8.5.0"

  name                    = "reports"
  engine                  = "aurora-mysql"
  engine_mode             = "serverless"
  backup_retention_period = 14
}

module "serverless_with_window" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "8.5.0"

  name                         = "archive"
  engine                       = "aurora-mysql"
  engine_mode                  = "serverless"
  preferred_maintenance_window = "sat:01:00-sat:02:00"
}
