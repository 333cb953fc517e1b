module "shop" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "9.16.1"

  name           = "shop"
  engine         = "aurora-mysql"
  instance_class = "db.r6g.large"
  instances      = [{}, { promotion_tier = 15 }]
}
