module "resize" {
  source  = "terraform-aws-modules/lambda/aws"
  version = "7.21.1"

  function_name       = "resize"
  source_path         = "src"
  include_default_tag = false

  allowed_triggers = {
    uploads = { service = "s3", source_arn = "arn:aws:s3:::shop-uploads" }
  }
  event_source_mapping = {
    jobs = { event_source_arn = "arn:aws:sqs:us-east-1:123456789012:jobs" }
  }

  tags = { Team = "shop" }
}
