module "shop" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "10.2.0"

  name                   = "shop"
  engine                 = "aurora-mysql"
  cluster_instance_class = "db.r6g.large"
  instances = { "0" = {
    copy_tags_to_snapshot = false
  }, "1" = { promotion_tier = 15, copy_tags_to_snapshot = false } }
  copy_tags_to_snapshot        = false
  preferred_backup_window      = "02:00-03:00"
  preferred_maintenance_window = "sun:05:00-sun:06:00"
}
