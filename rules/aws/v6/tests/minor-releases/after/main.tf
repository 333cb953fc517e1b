resource "aws_api_gateway_rest_api" "shop" {
  name = "shop"
  body = jsonencode({ openapi = "3.0.1", paths = {} })
}

resource "aws_api_gateway_deployment" "hashed" {
  rest_api_id = aws_api_gateway_rest_api.shop.id
}

resource "aws_ecs_service" "spot" {
  name                          = "spot"
  task_definition               = "shop:1"
  availability_zone_rebalancing = "DISABLED"

  capacity_provider_strategy {
    capacity_provider = "FARGATE_SPOT"
    weight            = 1
  }
}

resource "aws_instance" "protected" {
  ami                     = "ami-0a1b2c3d4e5f6a7b8"
  instance_type           = "t3.nano"
  disable_api_termination = true
}

resource "aws_mq_configuration" "broker" {
  name           = "broker"
  engine_type    = "ActiveMQ"
  engine_version = "5.18"
  data           = "<broker xmlns=\"http://activemq.apache.org/schema/core\"/>"
  skip_destroy   = true
}

resource "aws_dynamodb_table" "orders" {
  name         = "orders"
  billing_mode = "PAY_PER_REQUEST"
  hash_key     = "id"

  attribute {
    name = "id"
    type = "S"
  }
}

resource "aws_elasticache_replication_group" "cache" {
  replication_group_id = "cache"
  description          = "Sessions"
  node_type            = "cache.t4g.micro"
  engine               = "redis"
}

resource "aws_elasticache_user_group" "cache" {
  user_group_id = "cache"
  engine        = "redis"
}

resource "aws_s3_bucket_versioning" "owned" {
  bucket                = "shop"
  expected_bucket_owner = "123456789012"

  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_acl" "named" {
  bucket = "shop"

  access_control_policy {
    owner {
      id           = "0a1b2c3d"
      display_name = "shop"
    }

    grant {
      permission = "READ"

      grantee {
        type = "CanonicalUser"
        id   = "0a1b2c3d"
      }
    }
  }
}

resource "aws_s3_bucket_logging" "shop" {
  bucket        = "shop"
  target_bucket = "logs"
  target_prefix = "shop/"
}

resource "aws_sagemaker_user_profile" "analyst" {
  domain_id         = "d-0a1b2c3d4e5f"
  user_profile_name = "analyst"
}

data "aws_globalaccelerator_accelerator" "edge" {
  name = "edge"
}

data "aws_lb_listener_rule" "api" {
  arn = "arn:aws:elasticloadbalancing:eu-west-1:123456789012:listener-rule/app/shop/0a1b/2c3d/4e5f"
}

output "read" {
  value = {
    profile  = aws_sagemaker_user_profile.analyst.arn
    readers  = [for grant in aws_s3_bucket_acl.named.access_control_policy[0].grant : grant.grantee[0].display_name]
    loggers  = [for grant in aws_s3_bucket_logging.shop.target_grant : grant.grantee[0].display_name]
    headers  = [for c in data.aws_lb_listener_rule.api.condition : one(c.http_header)]
    methods  = [for c in data.aws_lb_listener_rule.api.condition : one(c.http_request_method)]
    paths    = [for c in data.aws_lb_listener_rule.api.condition : one(c.path_pattern)]
    queries  = [for c in data.aws_lb_listener_rule.api.condition : one(c.query_string)]
    networks = [for c in data.aws_lb_listener_rule.api.condition : one(c.source_ip)]
  }
}
