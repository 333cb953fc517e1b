module "dead_letters" {
  source  = "terraform-aws-modules/sqs/aws"
  version = "3.5.0"

  name_prefix             = "dead-letters-"
  sqs_managed_sse_enabled = true
  redrive_allow_policy    = jsonencode({ redrivePermission = "allowAll" })
}

module "jobs" {
  source  = "terraform-aws-modules/sqs/aws"
  version = "3.5.0"

  name           = "jobs"
  redrive_policy = jsonencode({ deadLetterTargetArn = module.dead_letters.sqs_queue_arn, maxReceiveCount = 4 })
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Sid = "Send", Effect = "Allow", Principal = { Service = "sns.amazonaws.com" }, Action = "sqs:SendMessage", Resource = "*" }]
  })
}

module "mail" {
  source  = "terraform-aws-modules/sqs/aws"
  version = "3.5.0"

  name_prefix             = "mail"
  sqs_managed_sse_enabled = false
  kms_master_key_id       = "alias/aws/sqs"
}

output "jobs" {
  value = {
    sqs_queue_arn  = module.jobs.sqs_queue_arn
    sqs_queue_id   = module.jobs.sqs_queue_id
    sqs_queue_name = module.jobs.sqs_queue_name
  }
}
