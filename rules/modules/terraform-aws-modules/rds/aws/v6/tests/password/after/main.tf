module "random" {
  source  = "terraform-aws-modules/rds/aws"
  version = "6.13.1"

  identifier                  = "shop"
  username                    = "shop"
  manage_master_user_password = false
}

module "given" {
  source  = "terraform-aws-modules/rds/aws"
  version = "6.13.1"

  identifier                  = "billing"
  username                    = "billing"
  password                    = var.password
  manage_master_user_password = false
}

module "replica" {
  source  = "terraform-aws-modules/rds/aws"
  version = "6.13.1"

  identifier          = "billing-replica"
  replicate_source_db = "billing"
}

module "instance" {
  source  = "terraform-aws-modules/rds/aws//modules/db_instance"
  version = "6.13.1"

  identifier                  = "reports"
  password                    = var.password
  manage_master_user_password = false
}

module "instance_replica" {
  source  = "terraform-aws-modules/rds/aws//modules/db_instance"
  version = "6.13.1"

  identifier          = "reports-replica"
  replicate_source_db = "reports"
}

variable "password" {
  type      = string
  sensitive = true
}

output "identifier" {
  value = [module.given.db_instance_identifier, module.instance.db_instance_identifier]
}

output "passwords" {
  value     = [module.random.db_instance_password, sensitive(var.password), sensitive(var.password)]
  sensitive = true
}
