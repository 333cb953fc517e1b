module "shop" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "9.16.1"

  name                    = "shop"
  engine                  = "aurora-postgresql"
  create_monitoring_role  = false
  monitoring_role_arn     = "arn:aws:iam::123456789012:role/monitoring"
  backup_retention_period = 7
}

module "serverless" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "9.16.1"

  name                         = "reports"
  engine                       = "aurora-mysql"
  engine_mode                  = "serverless"
  backup_retention_period      = 14
  preferred_maintenance_window = null
}

module "serverless_with_window" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "9.16.1"

  name                         = "archive"
  engine                       = "aurora-mysql"
  engine_mode                  = "serverless"
  preferred_maintenance_window = "sat:01:00-sat:02:00"
  backup_retention_period      = 7
}
