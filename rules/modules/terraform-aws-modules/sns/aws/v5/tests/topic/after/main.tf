module "orders" {
  source  = "terraform-aws-modules/sns/aws"
  version = "5.4.0"

  create = true
  name   = "orders"
  topic_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "s3.amazonaws.com" }, Action = "sns:Publish", Resource = "*" }]
  })

  sqs_feedback = {
    success_role_arn    = "arn:aws:iam::123456789012:role/feedback"
    success_sample_rate = 10
    failure_role_arn    = "arn:aws:iam::123456789012:role/feedback"
  }
  create_topic_policy = false
}

module "events" {
  source  = "terraform-aws-modules/sns/aws"
  version = "5.4.0"

  name                = "events-"
  use_name_prefix     = true
  create_topic_policy = false
}

output "orders" {
  value = {
    sns_topic_arn   = module.orders.topic_arn
    sns_topic_id    = module.orders.topic_id
    sns_topic_name  = module.orders.topic_name
    sns_topic_owner = module.orders.topic_owner
  }
}
