module "topic" {
  source  = "terraform-aws-modules/sns/aws"
  version = "5.4.0"

  create              = false
  create_topic_policy = false
}
