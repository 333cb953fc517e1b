module "shop" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "9.16.1"

  name                            = "shop"
  engine                          = "aurora-mysql"
  master_username                 = "shop"
  instance_class                  = var.instance_class
  instances                       = var.instances
  publicly_accessible             = false
  db_cluster_parameter_group_name = "shared"
  db_parameter_group_name         = "shared"
  create_monitoring_role          = false
  monitoring_interval             = 30
  monitoring_role_arn             = "arn:aws:iam::123456789012:role/monitoring"

  security_group_rules = {
    subnets = { cidr_blocks = var.subnets }
  }
}

module "billing" {
  source  = "terraform-aws-modules/rds-aurora/aws"
  version = "9.16.1"

  name                 = "billing"
  engine               = "aurora-mysql"
  master_username      = "billing"
  security_group_rules = var.rules
}

variable "instance_class" {
  type    = string
  default = "db.r6g.large"
}

variable "instances" {
  type    = any
  default = { one = {}, two = { promotion_tier = 15 } }
}

variable "subnets" {
  type    = list(string)
  default = ["10.0.1.0/24", "10.0.2.0/24"]
}

variable "rules" {
  type = any
  default = {
    office = { cidr_blocks = ["10.1.0.0/24"] }
    peer   = { source_security_group_id = "sg-0123456789abcdef0" }
    out    = { type = "egress", from_port = 443, to_port = 443, prefix_list_ids = ["pl-12345678"] }
  }
}
