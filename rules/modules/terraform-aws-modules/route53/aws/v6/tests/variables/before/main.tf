variable "create" {
  type    = bool
  default = true
}

variable "zones" {
  type    = any
  default = {}
}

variable "records" {
  type    = any
  default = []
}

module "zones" {
  source  = "terraform-aws-modules/route53/aws//modules/zones"
  version = "5.0.0"

  create = var.create
  zones  = var.zones
}

module "records" {
  source  = "terraform-aws-modules/route53/aws//modules/records"
  version = "5.0.0"

  zone_name           = "shop.test"
  records             = var.records
  records_jsonencoded = jsonencode([{ name = "old", type = "TXT", ttl = 60, records = ["kept"] }])
}
