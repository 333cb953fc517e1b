variable "statements" {
  type    = any
  default = {}
}

module "topic" {
  source  = "terraform-aws-modules/sns/aws"
  version = "6.2.1"

  name                    = "topic"
  topic_policy_statements = var.statements
}
