module "queue" {
  source  = "terraform-aws-modules/sqs/aws"
  version = "4.3.1"

  create                  = false
  sqs_managed_sse_enabled = null
}
