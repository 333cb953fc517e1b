variable "team" {
  type    = string
  default = "shop"
}

module "named" {
  source  = "terraform-aws-modules/sns/aws"
  version = "6.2.1"

  name = "named"
}

module "dashed" {
  source  = "terraform-aws-modules/sns/aws"
  version = "6.2.1"

  name            = "${var.team}-events"
  use_name_prefix = true
}

module "plain" {
  source  = "terraform-aws-modules/sns/aws"
  version = "6.2.1"

  name            = "alerts"
  use_name_prefix = true
}
