module "builder" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  create                  = true
  create_instance_profile = true
  name                    = "builder"
  trust_policy_permissions = {
    TrustedPrincipals = {
      actions    = ["sts:AssumeRole", "sts:TagSession"]
      principals = [{ type = "Service", identifiers = ["ec2.amazonaws.com"] }]
      condition  = []
    }
  }
  use_name_prefix = true

  inline_policy_permissions = {
    Statement0 = {
      actions   = ["ecr:PutImage"]
      resources = ["*"]
      condition = [{ test = "StringEquals", variable = "aws:ResourceTag/Team", values = ["shop"] }]
    }
  }
  create_inline_policy = true
}
