resource "aws_api_gateway_stage" "live" {
  rest_api_id   = "api"
  stage_name    = "live"
  deployment_id = "first"

  canary_settings {
    percent_traffic = 10
  }
}

resource "aws_s3_bucket_lifecycle_configuration" "archive" {
  bucket = "archive"

  rule {
    id     = "freeze"
    status = "Enabled"

    filter {}

    transition {
      date          = "2030-01-01T00:00:00Z"
      days          = 0
      storage_class = "GLACIER"
    }
  }
}
