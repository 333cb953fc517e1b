variable "statements" {
  type    = any
  default = []
}

variable "grants" {
  type    = any
  default = {}
}

module "key" {
  source  = "terraform-aws-modules/kms/aws"
  version = "3.1.1"

  key_statements = var.statements
  grants         = var.grants
}

module "imported" {
  source  = "terraform-aws-modules/kms/aws"
  version = "3.1.1"

  create_external = true
  key_usage       = "SIGN_VERIFY"
}
