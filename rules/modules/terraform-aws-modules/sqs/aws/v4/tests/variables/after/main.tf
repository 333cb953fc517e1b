variable "prefix" {
  type    = string
  default = null
}

variable "policy" {
  type    = string
  default = ""
}

variable "redrive_policy" {
  type    = string
  default = ""
}

variable "encrypted" {
  type    = bool
  default = false
}

module "queue" {
  source  = "terraform-aws-modules/sqs/aws"
  version = "4.3.1"

  name                          = var.prefix != null && can(regex("-$", var.prefix)) ? trimsuffix(var.prefix, "-") : null
  use_name_prefix               = var.prefix != null && can(regex("-$", var.prefix))
  source_queue_policy_documents = var.policy == null ? null : [var.policy]
  create_queue_policy           = var.policy != ""
  redrive_policy                = try(jsondecode(var.redrive_policy), {})
  sqs_managed_sse_enabled       = var.encrypted ? true : null
  kms_master_key_id             = var.encrypted ? null : "alias/aws/sqs"
}

module "ordered" {
  source  = "terraform-aws-modules/sqs/aws"
  version = "4.3.1"

  use_name_prefix         = false
  fifo_queue              = true
  sqs_managed_sse_enabled = null
}
