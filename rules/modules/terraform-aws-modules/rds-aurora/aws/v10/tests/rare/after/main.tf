module "multi_az" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "10.2.0"

  name                        = "orders"
  engine                      = "postgres"
  allocated_storage           = 100
  cluster_instance_class      = "db.m6gd.large"
  cluster_monitoring_interval = 30
  instances = { one = {
    ca_cert_identifier              = "rds-ca-ecc384-g1"
    instance_class                  = "db.r6g.large"
    copy_tags_to_snapshot           = false
    performance_insights_kms_key_id = "arn:aws:kms:eu-west-1:123456789012:key/insights"
  } }

  cluster_db_instance_parameter_group_name = "next-major"
  role_associations                        = { export = { role_arn = "arn:aws:iam::123456789012:role/export", feature_name = "" } }
  security_group_egress_rules              = {}
  security_group_ingress_rules             = { range-0 = { cidr_ipv4 = "10.0.0.0/16", from_port = 5000 } }
  copy_tags_to_snapshot                    = false
  preferred_backup_window                  = "02:00-03:00"
  preferred_maintenance_window             = "sun:05:00-sun:06:00"
}

module "limitless" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "10.2.0"

  name                      = "events"
  engine                    = "aurora-postgresql"
  global_cluster_identifier = "events"
  master_password_wo        = "not-a-real-password"
  iam_role_name             = "events-monitoring"

  shard_group = {
    identifier          = "events"
    max_acu             = 16
    publicly_accessible = false
  }

  cluster_activity_stream = {
    mode       = "async"
    kms_key_id = "alias/audit"
  }
  master_password_wo_version   = 1
  copy_tags_to_snapshot        = false
  preferred_backup_window      = "02:00-03:00"
  preferred_maintenance_window = "sun:05:00-sun:06:00"
}
