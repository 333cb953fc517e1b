resource "aws_iam_policy" "list" {
  name   = "list"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:ListBucket", Resource = "*" }] })
}

module "pods" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-role-with-oidc"
  version = "5.60.0"

  create_role = true
  role_name   = "pods"

  aws_account_id                   = "123456789012"
  provider_url                     = "https://oidc.shop.test/id/1"
  oidc_fully_qualified_subjects    = ["system:serviceaccount:shop:web"]
  oidc_fully_qualified_audiences   = ["sts.amazonaws.com"]
  provider_trust_policy_conditions = [{ test = "StringEquals", variable = "aws:RequestedRegion", values = ["us-east-1"] }]

  role_policy_arns           = [aws_iam_policy.list.arn]
  number_of_role_policy_arns = 1
}

module "staff" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-role-with-saml"
  version = "5.60.0"

  create_role = true
  role_name   = "staff"

  provider_id          = "arn:aws:iam::123456789012:saml-provider/staff"
  provider_ids         = ["arn:aws:iam::123456789012:saml-provider/contractors"]
  aws_saml_endpoint    = "https://us-east-1.signin.aws.amazon.com/saml"
  trusted_role_actions = ["sts:TagSession", "sts:SetSourceIdentity"]

  role_policy_arns = [aws_iam_policy.list.arn]
}

module "actions" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-github-oidc-role"
  version = "5.60.0"

  name                     = "actions"
  subjects                 = ["shop/web:*"]
  audience                 = "shop"
  provider_url             = "https://token.actions.githubusercontent.com"
  permissions_boundary_arn = aws_iam_policy.list.arn
  policies                 = { list = aws_iam_policy.list.arn }

  additional_trust_policy_conditions = [{ test = "StringEquals", variable = "token.actions.githubusercontent.com:actor", values = ["release"] }]
}

module "release" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-github-oidc-role"
  version = "5.60.0"

  name_prefix       = "release-"
  subject_condition = "StringEquals"
  subjects          = ["shop/web:ref:refs/heads/main"]
}

output "actions" {
  value = {
    arn  = module.actions.arn
    path = module.actions.path
  }
}
