variable "text" {
  type    = string
  default = "hello"
}

variable "conditions" {
  type    = list(object({ test = string, variable = string, values = list(string) }))
  default = []
}

data "aws_iam_policy_document" "repeated" {
  statement {
    actions   = ["s3:GetObject"]
    resources = ["*"]

    condition {
      test     = "StringEquals"
      variable = "aws:SourceVpc"
      values   = ["vpc-0a1b2c3d"]
    }

    condition {
      test     = "StringEquals"
      variable = "aws:SourceVpc"
      values   = ["vpc-4e5f6a7b"]
    }
  }
}

data "aws_iam_policy_document" "distinct" {
  statement {
    actions   = ["s3:GetObject"]
    resources = ["*"]

    condition {
      test     = "Bool"
      variable = "aws:SecureTransport"
      values   = ["true"]
    }

    condition {
      test     = "StringEquals"
      variable = "aws:SourceVpc"
      values   = [var.text]
    }
  }

  statement {
    actions   = ["s3:ListBucket"]
    resources = ["*"]

    dynamic "condition" {
      for_each = var.conditions
      content {
        test     = condition.value.test
        variable = condition.value.variable
        values   = condition.value.values
      }
    }
  }
}

resource "aws_s3_object" "policy" {
  bucket  = "shop"
  key     = "policy.json"
  content = data.aws_iam_policy_document.distinct.json
}

resource "aws_s3_bucket_object" "policy" {
  bucket  = "shop"
  key     = "old-policy.json"
  content = data.aws_iam_policy_document.distinct.json
}

resource "aws_ssm_parameter" "policy" {
  name  = "policy"
  type  = "String"
  value = data.aws_iam_policy_document.distinct.json
}

resource "aws_ssm_parameter" "text" {
  name  = "text"
  type  = "String"
  value = var.text
}

resource "aws_secretsmanager_secret_version" "policy" {
  secret_id     = "policy"
  secret_string = data.aws_iam_policy_document.distinct.json
}

resource "aws_launch_template" "worker" {
  name = "worker"

  metadata_options {
    http_tokens = "required"
  }
}

resource "aws_launch_template" "bare" {
  name = "bare"
}

resource "aws_s3_bucket_lifecycle_configuration" "logs" {
  bucket = "shop"

  rule {
    id     = "all"
    status = "Enabled"

    expiration {
      days = 90
    }
  }

  rule {
    id     = "prefix"
    status = "Enabled"
    prefix = "tmp/"

    expiration {
      days = 1
    }
  }
}

resource "aws_s3_bucket_lifecycle_configuration" "dated" {
  bucket = "archive"

  rule {
    id     = "dated"
    status = "Enabled"

    filter {}

    transition {
      date          = "2030-01-01T00:00:00Z"
      days          = 0
      storage_class = "GLACIER"
    }
  }
}

resource "aws_api_gateway_stage" "live" {
  rest_api_id   = "a1b2c3d4e5"
  deployment_id = "f6a7b8"
  stage_name    = "live"

  canary_settings {
    percent_traffic = 10
  }
}

resource "aws_cloudtrail" "main" {
  name           = "main"
  s3_bucket_name = "shop"
}

resource "aws_eip_association" "both" {
  allocation_id        = "eipalloc-0a1b2c3d"
  instance_id          = "i-0a1b2c3d4e5f6a7b8"
  network_interface_id = "eni-0a1b2c3d"
}

resource "aws_ssm_document" "patch" {
  name          = "patch"
  document_type = "Automation"
  content       = jsonencode({ schemaVersion = "0.3", mainSteps = [] })
}

resource "aws_lambda_function" "shop" {
  function_name                      = "shop"
  role                               = "arn:aws:iam::123456789012:role/shop"
  s3_bucket                          = "shop"
  s3_key                             = "shop.zip"
  handler                            = "main.handler"
  runtime                            = "python3.9"
  replace_security_groups_on_destroy = true
}

resource "aws_api_gateway_account" "main" {}

data "aws_vpc_ipam_pools" "all" {}

data "aws_imagebuilder_image_recipe" "base" {
  arn = "arn:aws:imagebuilder:eu-west-1:123456789012:image-recipe/base/1.0.0"
}

output "read" {
  value = {
    trail     = aws_cloudtrail.main.id
    lifecycle = aws_s3_bucket_lifecycle_configuration.logs.id
    document  = aws_ssm_document.patch.arn
    package   = aws_lambda_function.shop.source_code_hash
    account   = aws_api_gateway_account.main.id
    pools     = [for pool in data.aws_vpc_ipam_pools.all.ipam_pools : pool.ipam_pool_id]
    deleted   = [for disk in data.aws_imagebuilder_image_recipe.base.block_device_mapping : disk.ebs[0].delete_on_termination]
    encrypted = [for disk in data.aws_imagebuilder_image_recipe.base.block_device_mapping : disk.ebs[0].encrypted]
  }
}
