module "random" {
  source  = "terraform-aws-modules/rds/aws"
  version = "5.9.0"

  identifier             = "shop"
  username               = "shop"
  password               = var.password
  random_password_length = 24
}

module "given" {
  source  = "terraform-aws-modules/rds/aws"
  version = "5.9.0"

  identifier             = "billing"
  username               = "billing"
  create_random_password = false
  password               = var.password
}

module "replica" {
  source  = "terraform-aws-modules/rds/aws"
  version = "5.9.0"

  identifier             = "billing-replica"
  replicate_source_db    = "billing"
  create_random_password = false
  password               = var.password
}

module "instance" {
  source  = "terraform-aws-modules/rds/aws//modules/db_instance"
  version = "5.9.0"

  identifier = "reports"
  password   = var.password
}

module "instance_replica" {
  source  = "terraform-aws-modules/rds/aws//modules/db_instance"
  version = "5.9.0"

  identifier          = "reports-replica"
  replicate_source_db = "reports"
  password            = var.password
}

variable "password" {
  type      = string
  sensitive = true
}

output "identifier" {
  value = [module.given.db_instance_id, module.instance.db_instance_id]
}

output "passwords" {
  value     = [module.random.db_instance_password, module.given.db_instance_password, module.instance.db_instance_password]
  sensitive = true
}
