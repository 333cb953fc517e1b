resource "aws_iam_policy" "list" {
  name   = "list"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:ListBucket", Resource = "*" }] })
}

module "pods" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  create = true
  name   = "pods"

  oidc_account_id    = "123456789012"
  oidc_provider_urls = ["https://oidc.shop.test/id/1"]
  oidc_subjects      = ["system:serviceaccount:shop:web"]
  trust_policy_conditions = [
    { test = "StringEquals", variable = "aws:RequestedRegion", values = ["us-east-1"] },
    { test = "StringLike", variable = "oidc.shop.test/id/1:aud", values = ["sts.amazonaws.com"] },
  ]

  policies        = { custom-0 = aws_iam_policy.list.arn }
  use_name_prefix = false
  enable_oidc     = true
}

module "staff" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  create = true
  name   = "staff"

  saml_provider_ids = [
    "arn:aws:iam::123456789012:saml-provider/contractors",
    "arn:aws:iam::123456789012:saml-provider/staff",
  ]
  saml_endpoints     = ["https://us-east-1.signin.aws.amazon.com/saml"]
  saml_trust_actions = ["sts:TagSession", "sts:SetSourceIdentity"]

  policies        = { custom-0 = aws_iam_policy.list.arn }
  use_name_prefix = false
  enable_saml     = true
}

module "actions" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  name                   = "actions"
  oidc_wildcard_subjects = ["shop/web:*"]
  oidc_audiences         = ["shop"]
  github_provider        = "token.actions.githubusercontent.com"
  permissions_boundary   = aws_iam_policy.list.arn
  policies               = { list = aws_iam_policy.list.arn }

  trust_policy_conditions = [{ test = "StringEquals", variable = "token.actions.githubusercontent.com:actor", values = ["release"] }]
  use_name_prefix         = false
  enable_github_oidc      = true
}

module "release" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  name               = "release"
  oidc_subjects      = ["shop/web:ref:refs/heads/main"]
  use_name_prefix    = true
  enable_github_oidc = true
}

output "actions" {
  value = {
    arn  = module.actions.arn
    path = "/"
  }
}
