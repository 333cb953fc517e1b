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
  version = "3.5.0"

  name_prefix             = var.prefix
  policy                  = var.policy
  redrive_policy          = var.redrive_policy
  sqs_managed_sse_enabled = var.encrypted
  kms_master_key_id       = "alias/aws/sqs"
}

module "ordered" {
  source  = "terraform-aws-modules/sqs/aws"
  version = "3.5.0"

  name_prefix = "ordered"
  fifo_queue  = true
}
