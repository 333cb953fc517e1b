module "orders" {
  source  = "terraform-aws-modules/sns/aws"
  version = "4.1.0"

  create_sns_topic = true
  name             = "orders"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "s3.amazonaws.com" }, Action = "sns:Publish", Resource = "*" }]
  })

  sqs_success_feedback_role_arn    = "arn:aws:iam::123456789012:role/feedback"
  sqs_success_feedback_sample_rate = 10
  sqs_failure_feedback_role_arn    = "arn:aws:iam::123456789012:role/feedback"
}

module "events" {
  source  = "terraform-aws-modules/sns/aws"
  version = "4.1.0"

  name_prefix = "events-"
}

output "orders" {
  value = {
    sns_topic_arn   = module.orders.sns_topic_arn
    sns_topic_id    = module.orders.sns_topic_id
    sns_topic_name  = module.orders.sns_topic_name
    sns_topic_owner = module.orders.sns_topic_owner
  }
}
