resource "aws_s3_bucket" "everything" {
  bucket              = "everything"
  object_lock_enabled = true

  tags = { Team = "storage" }
}

resource "aws_s3_bucket_accelerate_configuration" "everything" {
  bucket = aws_s3_bucket.everything.id
  status = "Enabled"
}

resource "aws_s3_bucket_acl" "everything" {
  bucket = aws_s3_bucket.everything.id
  acl    = "private" # audited
}

resource "aws_s3_bucket_policy" "everything" {
  bucket = aws_s3_bucket.everything.id
  policy = data.aws_iam_policy_document.bucket.json
}

resource "aws_s3_bucket_request_payment_configuration" "everything" {
  bucket = aws_s3_bucket.everything.id
  payer  = "Requester"
}

resource "aws_s3_bucket_versioning" "everything" {
  bucket = aws_s3_bucket.everything.id

  versioning_configuration {
    status = "Enabled"
  }
}

resource "aws_s3_bucket_server_side_encryption_configuration" "everything" {
  bucket = aws_s3_bucket.everything.id

  rule {
    bucket_key_enabled = true

    apply_server_side_encryption_by_default {
      sse_algorithm = "aws:kms"
    }
  }
}

# Kept for a year.
resource "aws_s3_bucket_logging" "everything" {
  bucket        = aws_s3_bucket.everything.id
  target_bucket = aws_s3_bucket.logs.id
  target_prefix = ""
}

resource "aws_s3_bucket_cors_configuration" "everything" {
  bucket = aws_s3_bucket.everything.id

  cors_rule {
    allowed_methods = ["GET"]
    allowed_origins = ["*"]
  }
}

resource "aws_s3_bucket_website_configuration" "everything" {
  bucket        = aws_s3_bucket.everything.id
  routing_rules = <<-JSON
      [{"Condition": {"KeyPrefixEquals": "a/"}, "Redirect": {"ReplaceKeyPrefixWith": "b/"}}]
    JSON

  index_document {
    suffix = "index.html"
  }
}

resource "aws_s3_bucket_lifecycle_configuration" "everything" {
  bucket = aws_s3_bucket.everything.id

  rule {
    status = "Enabled"
    id     = "rule-1"

    noncurrent_version_expiration {
      noncurrent_days = 60 # agreed with legal
    }

    filter {}
  }

  rule {
    id     = "drafts"
    status = "Disabled"

    transition {
      date          = "2039-01-01T00:00:00Z"
      storage_class = "GLACIER"
    }

    expiration {
      date = "2040-01-01T00:00:00Z"
    }

    filter {
      # see the handbook
      and {
        prefix = "drafts/"
        tags   = { Stage = "draft" }
      }
    }

    abort_incomplete_multipart_upload {
      days_after_initiation = 7
    }
  }
}

resource "aws_s3_bucket_replication_configuration" "everything" {
  bucket = aws_s3_bucket.everything.id
  role   = "arn:aws:iam::123456789012:role/replication"

  rule {
    id       = "tagged"
    status   = "Enabled"
    priority = 1

    filter {
      and {
        prefix = "a/"
        tags   = { Copy = "yes" }
      }
    }

    source_selection_criteria {
      sse_kms_encrypted_objects {
        status = "Enabled"
      }
    }

    destination {
      bucket  = aws_s3_bucket.locked.arn
      account = "123456789012"

      metrics {
        status = "Enabled"

        event_threshold {
          minutes = 15
        }
      }

      replication_time {
        status = "Enabled"

        time {
          minutes = 15
        }
      }

      encryption_configuration {
        replica_kms_key_id = "arn:aws:kms:eu-west-1:123456789012:key/replica"
      }
    }

    delete_marker_replication {
      status = "Disabled"
    }
  }

  depends_on = [aws_s3_bucket_versioning.everything]
}

resource "aws_s3_bucket_object_lock_configuration" "everything" {
  bucket = aws_s3_bucket.everything.id

  rule {
    default_retention {
      mode = "COMPLIANCE"
      days = 5
    }
  }

  depends_on = [aws_s3_bucket_versioning.everything]
}

resource "aws_s3_bucket" "logs" {
  bucket = "logs"
}

# The owner.
resource "aws_s3_bucket_acl" "logs" {
  bucket = aws_s3_bucket.logs.id

  access_control_policy {
    owner {
      id = data.aws_canonical_user_id.me.id
    }

    grant {
      permission = "FULL_CONTROL"

      grantee {
        id   = data.aws_canonical_user_id.me.id
        type = "CanonicalUser"
      }
    }

    grant {
      permission = "READ_ACP"

      grantee {
        type = "Group"
        uri  = "http://acs.amazonaws.com/groups/s3/LogDelivery"
      }
    }

    grant {
      permission = "WRITE"

      grantee {
        type = "Group"
        uri  = "http://acs.amazonaws.com/groups/s3/LogDelivery"
      }
    }
  }
}

resource "aws_s3_bucket_versioning" "logs" {
  bucket = aws_s3_bucket.logs.id

  versioning_configuration {
    status = "Suspended"
  }
}

resource "aws_s3_bucket_website_configuration" "logs" {
  bucket = aws_s3_bucket.logs.id

  redirect_all_requests_to {
    host_name = "example.com"
    protocol  = "https"
  }
}

resource "aws_s3_bucket" "locked" {
  bucket              = "locked"
  object_lock_enabled = true

  lifecycle {
    prevent_destroy = true
    ignore_changes  = [tags]
  }
}

resource "aws_s3_bucket_replication_configuration" "locked" {
  bucket = aws_s3_bucket.locked.id
  role   = "arn:aws:iam::123456789012:role/replication"

  rule {
    status = "Enabled"

    destination {
      bucket = "arn:aws:s3:::elsewhere"
    }
  }

  lifecycle {
    prevent_destroy = true
    ignore_changes  = [role, rule]
  }
}

data "aws_canonical_user_id" "me" {}

data "aws_iam_policy_document" "bucket" {}

resource "aws_s3_bucket_object" "index" {
  bucket  = aws_s3_bucket.everything.id
  key     = "index.html"
  content = "Hello"
}

data "aws_s3_object" "index" {
  bucket = aws_s3_bucket_object.index.bucket
  key    = aws_s3_bucket_object.index.key
}

output "bucket" {
  value = {
    arn       = aws_s3_bucket.everything.arn
    zone      = aws_s3_bucket.everything.hosted_zone_id
    site      = aws_s3_bucket_website_configuration.everything.website_endpoint
    versioned = aws_s3_bucket_versioning.everything.versioning_configuration[0].status == "Enabled"
    index     = data.aws_s3_object.index.body
  }
}
