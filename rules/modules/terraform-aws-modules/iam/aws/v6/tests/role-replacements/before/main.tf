module "builder" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-role"
  version = "5.60.0"

  create_role             = true
  create_instance_profile = true
  role_name_prefix        = "builder-"
  trusted_role_services   = ["ec2.amazonaws.com"]
  role_requires_mfa       = false

  inline_policy_statements = [
    {
      actions    = ["ecr:PutImage"]
      resources  = ["*"]
      conditions = [{ test = "StringEquals", variable = "aws:ResourceTag/Team", values = ["shop"] }]
    },
  ]
}
