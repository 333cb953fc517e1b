module "topic" {
  source  = "terraform-aws-modules/sns/aws"
  version = "4.1.0"

  create_sns_topic = false
}
