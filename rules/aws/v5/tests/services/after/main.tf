variable "policy" {
  type    = string
  default = ""
}

variable "excluded" {
  type = list(string)
}

variable "shards" {
  type    = number
  default = null
}

resource "aws_rds_cluster" "main" {
  engine = "aurora-mysql"
}

resource "aws_rds_cluster_instance" "writer" {
  cluster_identifier = aws_rds_cluster.main.id
  instance_class     = "db.r6g.large"
  engine             = aws_rds_cluster.main.engine
}

resource "aws_db_instance" "main" {
  db_name        = "shop"
  instance_class = "db.t4g.small"
}

resource "aws_elasticache_replication_group" "sessions" {
  replication_group_id        = "sessions"
  description                 = "Sessions"
  preferred_cache_cluster_azs = ["eu-west-1a", "eu-west-1b"]
  num_cache_clusters          = 2
}

resource "aws_elasticache_replication_group" "sharded" {
  replication_group_id    = "sharded"
  description             = "Sharded"
  num_node_groups         = var.shards
  replicas_per_node_group = var.shards != null ? 1 : null
}

data "aws_iam_policy_document" "base" {}

data "aws_iam_policy_document" "merged" {
  source_policy_documents   = [data.aws_iam_policy_document.base.json]
  override_policy_documents = var.policy != null ? concat([data.aws_iam_policy_document.base.json], var.policy == null ? null : compact([var.policy])) : [data.aws_iam_policy_document.base.json]
}

resource "aws_ecs_cluster" "main" {
  name = "main"
}

resource "aws_ecs_cluster_capacity_providers" "main" {
  cluster_name       = aws_ecs_cluster.main.name
  capacity_providers = ["FARGATE"]

  default_capacity_provider_strategy {
    capacity_provider = "FARGATE"
  }
}

resource "aws_secretsmanager_secret" "database" {
}

resource "aws_secretsmanager_secret_rotation" "database" {
  secret_id           = aws_secretsmanager_secret.database.id
  rotation_lambda_arn = "arn:aws:lambda:eu-west-1:123456789012:function:rotate"

  rotation_rules {
    automatically_after_days = 30
  }
}

resource "aws_networkmanager_core_network" "main" {
  global_network_id = "global-network-1"
}

resource "aws_networkmanager_core_network_policy_attachment" "main" {
  core_network_id = aws_networkmanager_core_network.main.id
  policy_document = jsonencode({ version = "2021.12" })
}

resource "aws_budgets_budget" "compute" {
  budget_type = "COST"
  time_unit   = "MONTHLY"

  cost_filter {
    name   = "Service"
    values = ["Amazon Elastic Compute Cloud - Compute"]
  }
}

resource "aws_ce_anomaly_subscription" "daily" {
  name             = "daily"
  frequency        = "DAILY"
  monitor_arn_list = []

  subscriber {
    type    = "EMAIL"
    address = "costs@example.com"
  }

  threshold_expression {
    dimension {
      key           = "ANOMALY_TOTAL_IMPACT_ABSOLUTE"
      match_options = ["GREATER_THAN_OR_EQUAL"]
      values        = ["100"]
    }
  }
}

resource "aws_kinesis_firehose_delivery_stream" "plain" {
  name        = "plain"
  destination = "extended_s3"

  extended_s3_configuration {
    role_arn       = "arn:aws:iam::123456789012:role/firehose"
    bucket_arn     = "arn:aws:s3:::events"
    buffering_size = 10
  }
}

resource "aws_kinesis_firehose_delivery_stream" "http" {
  name        = "http"
  destination = "http_endpoint"

  http_endpoint_configuration {
    url = "https://example.com"

    s3_configuration {
      role_arn           = "arn:aws:iam::123456789012:role/firehose"
      bucket_arn         = "arn:aws:s3:::events"
      buffering_interval = 60
    }
  }
}

resource "aws_wafv2_web_acl" "edge" {
  name  = "edge"
  scope = "REGIONAL"

  default_action {
    allow {}
  }

  rule {
    name     = "common"
    priority = 1

    override_action {
      none {}
    }

    statement {
      managed_rule_group_statement {
        name        = "AWSManagedRulesCommonRuleSet"
        vendor_name = "AWS"

        rule_action_override {
          name = "SizeRestrictions_BODY"

          action_to_use {
            count {}
          }
        }

        dynamic "rule_action_override" {
          for_each = var.excluded
          iterator = excluded_rule

          content {
            name = excluded_rule.value

            action_to_use {
              count {}
            }
          }
        }
      }
    }

    visibility_config {
      cloudwatch_metrics_enabled = false
      metric_name                = "common"
      sampled_requests_enabled   = false
    }
  }

  visibility_config {
    cloudwatch_metrics_enabled = false
    metric_name                = "edge"
    sampled_requests_enabled   = false
  }
}

output "read" {
  value = [
    aws_db_instance.main.identifier,
    aws_db_instance.main.db_name,
    aws_secretsmanager_secret_rotation.database.rotation_enabled,
    aws_elasticache_replication_group.sessions.at_rest_encryption_enabled == "true",
    tonumber(one(aws_ce_anomaly_subscription.daily.threshold_expression[0].dimension[0].values)),
    { for f in aws_budgets_budget.compute.cost_filter : f.name => join(",", f.values) },
  ]
}
