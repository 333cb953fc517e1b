module "multi_az" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "9.16.1"

  name                        = "orders"
  engine                      = "postgres"
  allocated_storage           = 100
  db_cluster_instance_class   = "db.m6gd.large"
  instance_class              = "db.r6g.large"
  cluster_monitoring_interval = 30
  monitoring_interval         = 60
  instances                   = { one = { monitoring_interval = 10, ca_cert_identifier = "rds-ca-ecc384-g1" } }

  performance_insights_kms_key_id             = "arn:aws:kms:eu-west-1:123456789012:key/insights"
  db_cluster_db_instance_parameter_group_name = "next-major"
  iam_role_managed_policy_arns                = ["arn:aws:iam::123456789012:policy/extra"]
  iam_roles                                   = { export = { role_arn = "arn:aws:iam::123456789012:role/export", feature_name = "" } }
  security_group_rules                        = { range = { from_port = 5000, cidr_blocks = ["10.0.0.0/16"] } }
}

module "limitless" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "9.16.1"

  name                      = "events"
  engine                    = "aurora-postgresql"
  global_cluster_identifier = "events"
  master_password           = "not-a-real-password"
  monitoring_interval       = 60
  iam_role_name             = "events-monitoring"

  create_shard_group        = true
  db_shard_group_identifier = "events"
  max_acu                   = 16
  publicly_accessible       = false

  create_db_cluster_activity_stream     = true
  db_cluster_activity_stream_mode       = "async"
  db_cluster_activity_stream_kms_key_id = "alias/audit"
}
