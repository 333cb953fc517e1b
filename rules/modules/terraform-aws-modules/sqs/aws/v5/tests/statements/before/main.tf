module "inbox" {
  source  = "terraform-aws-modules/sqs/aws"
  version = "4.3.1"

  name = "inbox"

  create_queue_policy = true
  queue_policy_statements = {
    topic = {
      actions    = ["sqs:SendMessage"]
      principals = [{ type = "Service", identifiers = ["sns.amazonaws.com"] }]
      conditions = [{ test = "StringEquals", variable = "aws:SourceAccount", values = ["123456789012"] }]
    }
  }
}

module "outbox" {
  source  = "terraform-aws-modules/sqs/aws"
  version = "4.3.1"

  name = "outbox"

  create_queue_policy     = true
  queue_policy_statements = [{ sid = "Send", actions = ["sqs:SendMessage"], principals = [{ type = "AWS", identifiers = ["123456789012"] }] }]

  create_dlq                  = true
  create_dlq_queue_policy     = true
  dlq_queue_policy_statements = [{ actions = ["sqs:ReceiveMessage"], principals = [{ type = "AWS", identifiers = ["123456789012"] }] }]
}
