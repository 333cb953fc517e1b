module "carts" {
  source  = "terraform-aws-modules/dynamodb-table/aws"
  version = "4.4.0"

  name       = "carts"
  hash_key   = "id"
  attributes = [{ name = "id", type = "S" }]
}

module "changes" {
  source  = "terraform-aws-modules/dynamodb-table/aws"
  version = "4.4.0"

  name             = "changes"
  hash_key         = "id"
  attributes       = [{ name = "id", type = "S" }]
  stream_enabled   = true
  stream_view_type = "KEYS_ONLY"
}

output "carts" {
  value = {
    dynamodb_table_stream_arn   = module.carts.dynamodb_table_stream_arn
    dynamodb_table_stream_label = module.carts.dynamodb_table_stream_label
  }
}

output "changes" {
  value = {
    dynamodb_table_stream_arn = module.changes.dynamodb_table_stream_arn
  }
}
