variable "logging" {
  type    = object({ enable = bool, bucket = string })
  default = null
}

variable "token" {
  type    = string
  default = null
}

variable "snapshot" {
  type    = string
  default = null
}

resource "aws_api_gateway_rest_api" "main" {
  name = "main"
}

resource "aws_api_gateway_deployment" "staged" {
  rest_api_id = aws_api_gateway_rest_api.main.id
  variables   = { tier = "live" }
}

resource "aws_api_gateway_stage" "staged" {
  rest_api_id   = aws_api_gateway_deployment.staged.rest_api_id
  deployment_id = aws_api_gateway_deployment.staged.id
  stage_name    = "live"
  description   = "Customers"
  variables     = aws_api_gateway_deployment.staged.variables
}

resource "aws_api_gateway_deployment" "bare" {
  rest_api_id = aws_api_gateway_rest_api.main.id
}

resource "aws_redshift_cluster" "literal" {
  cluster_identifier  = "literal"
  node_type           = "ra3.xlplus"
  encrypted           = false
  publicly_accessible = true
}

resource "aws_redshift_logging" "literal" {
  cluster_identifier = aws_redshift_cluster.literal.id
  bucket_name        = "audit"
}

resource "aws_redshift_snapshot_copy" "literal" {
  cluster_identifier       = aws_redshift_cluster.literal.id
  destination_region       = "eu-north-1"
  snapshot_copy_grant_name = "copies"
}

resource "aws_redshift_cluster" "computed" {
  cluster_identifier  = "computed"
  node_type           = "ra3.xlplus"
  encrypted           = true
  publicly_accessible = false
}

resource "aws_redshift_logging" "computed" {
  count = var.logging != null ? (var.logging.enable ? 1 : 0) : 0

  cluster_identifier = aws_redshift_cluster.computed.id
  bucket_name        = var.logging.bucket
}

resource "aws_db_instance" "oracle" {
  instance_class      = "db.m5.large"
  snapshot_identifier = var.snapshot
  character_set_name  = var.snapshot != null ? null : "AL32UTF8"
}

resource "aws_elasticache_replication_group" "sessions" {
  replication_group_id       = "sessions"
  description                = "Sessions"
  auth_token                 = var.token
  auth_token_update_strategy = var.token != null ? "ROTATE" : null
}

resource "aws_elasticache_user" "app" {
  user_id       = "app"
  user_name     = "app"
  access_string = "on ~* +@all"
  engine        = "redis"
}

resource "aws_dms_s3_endpoint" "lake" {
  endpoint_id             = "lake"
  endpoint_type           = "target"
  bucket_name             = "lake"
  data_format             = "parquet"
  service_access_role_arn = "arn:aws:iam::123456789012:role/dms"
  canned_acl_for_objects  = "none"
  cdc_max_batch_interval  = 60
  cdc_min_file_size       = 32000
  csv_null_value          = "NULL"
  data_page_size          = 1048576
  dict_page_size_limit    = 1048576
  encoding_type           = "rle-dictionary"
  max_file_size           = 1048576
  row_group_length        = 10000
  encryption_mode         = "SSE_S3"
  parquet_version         = "parquet-1-0"
}

resource "aws_guardduty_organization_configuration" "main" {
  detector_id                      = "detector"
  auto_enable_organization_members = "NEW"
}

resource "aws_auditmanager_assessment" "yearly" {
  name         = "yearly"
  framework_id = "framework"

  roles {
    role_arn  = "arn:aws:iam::123456789012:role/audit"
    role_type = "PROCESS_OWNER"
  }
}

resource "aws_auditmanager_control" "keys" {
  name = "keys"

  control_mapping_sources {
    source_name          = "config"
    source_set_up_option = "System_Controls_Mapping"
    source_type          = "AWS_Config"

    source_keyword {
      keyword_input_type = "SELECT_FROM_LIST"
      keyword_value      = "ACCESS_KEYS_ROTATED"
    }
  }
}

data "aws_identitystore_group" "admins" {
  identity_store_id = "d-1234567890"

  alternate_identifier {
    unique_attribute {
      attribute_path  = "DisplayName"
      attribute_value = "Admins"
    }
  }
}

output "read" {
  value = [
    aws_api_gateway_stage.staged.invoke_url,
    aws_api_gateway_stage.staged.execution_arn,
    "https://${aws_api_gateway_deployment.bare.rest_api_id}.execute-api.${aws_api_gateway_deployment.bare.region}.amazonaws.com/",
    "${aws_api_gateway_rest_api.main.execution_arn}/",
    aws_redshift_cluster.literal.endpoint,
    aws_redshift_cluster.literal.encrypted == "true",
    aws_dms_s3_endpoint.lake.endpoint_arn,
  ]
}
