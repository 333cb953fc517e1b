module "shop" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "7.7.1"

  create_cluster                   = true
  name                             = "shop"
  engine                           = "aurora-postgresql"
  subnets                          = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]
  create_random_password           = false
  master_password                  = var.password
  final_snapshot_identifier_prefix = "last"

  allowed_security_groups     = [var.servers]
  allowed_cidr_blocks         = ["10.1.0.0/24", "10.2.0.0/24"]
  security_group_egress_rules = { backups = { cidr_blocks = ["10.9.0.0/24"] } }
}

module "random" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "7.7.1"

  name                   = "billing"
  engine                 = "aurora-mysql"
  create_db_subnet_group = false
  master_username        = "billing"
  master_password        = var.password
  random_password_length = 24
  skip_final_snapshot    = true
  instance_class         = "db.r6g.large"
  instances              = { one = { db_parameter_group_name = "tuned" } }
}

variable "password" {
  type      = string
  sensitive = true
}

variable "servers" {
  type = string
}
