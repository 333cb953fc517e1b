locals {
  oidc_providers = {
    main = {
      provider_arn               = "arn:aws:iam::123456789012:oidc-provider/oidc.shop.test/id/1"
      namespace_service_accounts = ["kube-system:controller"]
    }
  }
}

resource "aws_iam_policy" "app" {
  name   = "app"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "sqs:SendMessage", Resource = "*" }] })
}

module "app" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  create_role      = true
  role_name        = "app"
  role_policy_arns = { queue = aws_iam_policy.app.arn }
  oidc_providers   = local.oidc_providers

  assume_role_condition_test = "StringLike"
  allow_self_assume_role     = false
}

module "dns" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix           = "dns-"
  policy_name_prefix         = "Shop_"
  attach_external_dns_policy = true
  role_policy_arns           = { queue = aws_iam_policy.app.arn }
  oidc_providers             = local.oidc_providers
}

module "autoscaler" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix                 = "autoscaler-"
  attach_cluster_autoscaler_policy = true
  cluster_autoscaler_cluster_ids   = ["shop"]
  oidc_providers                   = local.oidc_providers
}

module "undashed" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix = "Reports"
  oidc_providers   = local.oidc_providers
}

output "app" {
  value = {
    iam_role_arn  = module.app.iam_role_arn
    iam_role_path = module.app.iam_role_path
  }
}
