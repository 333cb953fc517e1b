module "queue" {
  source  = "terraform-aws-modules/sqs/aws"
  version = "3.5.0"

  create = false
}
