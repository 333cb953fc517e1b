resource "aws_iam_policy" "read" {
  name   = "read"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
}

module "deploy" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-role"
  version = "5.60.0"

  create_role                   = true
  role_name                     = "deploy" # the pipelines know it by this name
  role_path                     = "/ci/"
  role_description              = "Deploys the shop"
  role_permissions_boundary_arn = aws_iam_policy.read.arn
  force_detach_policies         = false

  role_requires_mfa   = false
  role_sts_externalid = "pipelines"
  trusted_role_arns   = ["arn:aws:iam::210987654321:root"]

  custom_role_policy_arns           = [aws_iam_policy.read.arn]
  number_of_custom_role_policy_arns = 1
}

module "operator" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-role"
  version = "5.60.0"

  create_role             = true
  create_instance_profile = true
  role_name               = "operator"

  allow_self_assume_role     = true
  trusted_role_arns          = ["arn:aws:iam::123456789012:root"]
  trusted_role_services      = ["ec2.amazonaws.com"]
  trusted_role_actions       = ["sts:SetSourceIdentity"]
  mfa_age                    = 3600
  role_requires_session_name = true
  trust_policy_conditions    = [{ test = "StringEquals", variable = "aws:PrincipalOrgID", values = ["o-shop"] }]

  attach_admin_policy      = true
  attach_poweruser_policy  = true
  attach_readonly_policy   = true
  readonly_role_policy_arn = aws_iam_policy.read.arn
}

module "partner" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-role"
  version = "5.60.0"

  create_role      = true
  role_name_prefix = "partner-"

  create_custom_role_trust_policy = true
  custom_role_trust_policy        = data.aws_iam_policy_document.partner.json
}

data "aws_iam_policy_document" "partner" {
  statement {
    actions = ["sts:AssumeRole"]

    principals {
      type        = "AWS"
      identifiers = ["arn:aws:iam::210987654321:root"]
    }

    condition {
      test     = "StringEquals"
      variable = "sts:ExternalId"
      values   = ["partner"]
    }
  }
}

module "worker" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-role"
  version = "5.60.0"

  create_role           = true
  role_name_prefix      = "worker"
  role_requires_mfa     = false
  trusted_role_services = ["ecs-tasks.amazonaws.com"]
}

output "deploy" {
  value = {
    iam_role_arn        = module.deploy.iam_role_arn
    iam_role_name       = module.deploy.iam_role_name
    iam_role_path       = module.deploy.iam_role_path
    iam_role_unique_id  = module.deploy.iam_role_unique_id
    role_requires_mfa   = module.deploy.role_requires_mfa
    role_sts_externalid = module.deploy.role_sts_externalid
  }
}

output "operator" {
  value = {
    iam_instance_profile_arn  = module.operator.iam_instance_profile_arn
    iam_instance_profile_id   = module.operator.iam_instance_profile_id
    iam_instance_profile_name = module.operator.iam_instance_profile_name
    iam_instance_profile_path = module.operator.iam_instance_profile_path
  }
}
