module "shop" {
  source  = "terraform-aws-modules/rds/aws"
  version = "6.13.1"

  identifier                  = "shop"
  engine                      = "postgres"
  instance_class              = "db.t4g.micro"
  allocated_storage           = 20
  family                      = "postgres16"
  username                    = "shop"
  manage_master_user_password = false
  password                    = var.password
  blue_green_update           = {}
  parameters                  = [{ name = "autovacuum", value = 1 }]
}

module "instance" {
  source  = "terraform-aws-modules/rds/aws//modules/db_instance"
  version = "6.13.1"

  identifier                  = "reports"
  engine                      = "postgres"
  instance_class              = "db.t4g.micro"
  allocated_storage           = 20
  username                    = "reports"
  manage_master_user_password = false
  password                    = "not-a-real-password"
  copy_tags_to_snapshot       = true
  blue_green_update           = var.blue_green_update
}

variable "password" {
  type      = string
  sensitive = true
}

variable "blue_green_update" {
  type    = map(string)
  default = {}
}
