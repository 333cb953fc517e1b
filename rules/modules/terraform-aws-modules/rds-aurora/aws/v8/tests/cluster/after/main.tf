module "shop" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "8.5.0"

  create          = true
  name            = "shop"
  engine          = "aurora-postgresql"
  subnets         = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]
  master_password = var.password

  security_group_rules = {
    group-0        = { source_security_group_id = var.servers, description = "From allowed SGs" }
    cidr           = { cidr_blocks = ["10.1.0.0/24", "10.2.0.0/24"], description = "From allowed CIDRs" }
    egress-backups = { type = "egress", cidr_blocks = ["10.9.0.0/24"] }
  }
  create_db_subnet_group      = true
  master_username             = "root"
  manage_master_user_password = false
  final_snapshot_identifier   = "last-shop"
}

module "random" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "8.5.0"

  name                        = "billing"
  engine                      = "aurora-mysql"
  create_db_subnet_group      = false
  master_username             = "billing"
  skip_final_snapshot         = true
  instance_class              = "db.r6g.large"
  instances                   = { one = { db_parameter_group_name = "tuned" } }
  manage_master_user_password = false
}

variable "password" {
  type      = string
  sensitive = true
}

variable "servers" {
  type = string
}
