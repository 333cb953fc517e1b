module "shop" {
  source  = "terraform-aws-modules/rds/aws"
  version = "7.2.0"

  identifier                  = "shop"
  engine                      = "postgres"
  instance_class              = "db.t4g.micro"
  allocated_storage           = 20
  family                      = "postgres16"
  username                    = "shop"
  manage_master_user_password = false
  password_wo                 = var.password
  parameters                  = [{ name = "autovacuum", value = 1 }]
  password_wo_version         = 1
  copy_tags_to_snapshot       = false
}

module "instance" {
  source  = "terraform-aws-modules/rds/aws//modules/db_instance"
  version = "7.2.0"

  identifier                  = "reports"
  engine                      = "postgres"
  instance_class              = "db.t4g.micro"
  allocated_storage           = 20
  username                    = "reports"
  manage_master_user_password = false
  password_wo                 = "not-a-real-password"
  copy_tags_to_snapshot       = true
  blue_green_update           = length(var.blue_green_update) > 0 ? var.blue_green_update : null
  password_wo_version         = 1
}

variable "password" {
  type      = string
  sensitive = true
}

variable "blue_green_update" {
  type    = map(string)
  default = {}
}
