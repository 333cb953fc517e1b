module "alarms" {
  source  = "terraform-aws-modules/sns/aws"
  version = "6.2.1"

  name = "alarms"

  topic_policy_statements = {
    cloudwatch = {
      actions    = ["sns:Publish"]
      principals = [{ type = "Service", identifiers = ["cloudwatch.amazonaws.com"] }]
      conditions = [{ test = "StringEquals", variable = "aws:SourceAccount", values = ["123456789012"] }]
    }
  }
}

module "listed" {
  source  = "terraform-aws-modules/sns/aws"
  version = "6.2.1"

  name = "listed"

  topic_policy_statements = [
    { actions = ["sns:Publish"], principals = [{ type = "Service", identifiers = ["s3.amazonaws.com"] }] },
  ]
  subscriptions = [{ protocol = "sqs", endpoint = "arn:aws:sqs:us-east-1:123456789012:inbox" }]
}
