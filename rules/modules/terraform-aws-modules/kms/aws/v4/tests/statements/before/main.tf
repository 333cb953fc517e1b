module "logs_key" {
  source  = "terraform-aws-modules/kms/aws"
  version = "3.1.1"

  description = "Logs"

  key_statements = [
    {
      sid        = "Logs"
      actions    = ["kms:Decrypt"]
      resources  = ["*"]
      principals = [{ type = "Service", identifiers = ["logs.amazonaws.com"] }]
      # Only our own log groups.
      conditions = [{ test = "StringEquals", variable = "aws:SourceAccount", values = ["123456789012"] }]
    },
  ]

  grants = {
    reports = {
      grantee_principal = "arn:aws:iam::123456789012:role/reports"
      operations        = ["Decrypt"]
      constraints       = { encryption_context_equals = { Team = "finance" } }
    }
  }
}

module "backup_key" {
  source  = "terraform-aws-modules/kms/aws"
  version = "3.1.1"

  key_statements = {
    backup = {
      actions    = ["kms:Decrypt"]
      resources  = ["*"]
      principals = [{ type = "Service", identifiers = ["backup.amazonaws.com"] }]
    }
  }

  grants = [{ name = "restore", grantee_principal = "arn:aws:iam::123456789012:role/restore", operations = ["Decrypt"] }]
}
