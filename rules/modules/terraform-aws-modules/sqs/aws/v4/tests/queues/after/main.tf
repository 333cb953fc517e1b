module "dead_letters" {
  source  = "terraform-aws-modules/sqs/aws"
  version = "4.3.1"

  name                    = "dead-letters"
  use_name_prefix         = true
  sqs_managed_sse_enabled = true
  redrive_allow_policy    = { redrivePermission = "allowAll" }
}

module "jobs" {
  source  = "terraform-aws-modules/sqs/aws"
  version = "4.3.1"

  name                    = "jobs"
  redrive_policy          = { deadLetterTargetArn = module.dead_letters.queue_arn, maxReceiveCount = 4 }
  sqs_managed_sse_enabled = null
  source_queue_policy_documents = [jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Sid = "Send", Effect = "Allow", Principal = { Service = "sns.amazonaws.com" }, Action = "sqs:SendMessage", Resource = "*" }]
  })]
  create_queue_policy = true
}

module "mail" {
  source  = "terraform-aws-modules/sqs/aws"
  version = "4.3.1"

  use_name_prefix         = false
  sqs_managed_sse_enabled = null
  kms_master_key_id       = "alias/aws/sqs"
}

output "jobs" {
  value = {
    sqs_queue_arn  = module.jobs.queue_arn
    sqs_queue_id   = module.jobs.queue_id
    sqs_queue_name = module.jobs.queue_name
  }
}
