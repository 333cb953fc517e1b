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
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  create         = true
  name           = "app"
  policies       = { queue = aws_iam_policy.app.arn }
  oidc_providers = local.oidc_providers

  trust_condition_test = "StringLike"
  use_name_prefix      = false
}

module "dns" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                          = "dns"
  attach_external_dns_policy    = true
  policies                      = { queue = aws_iam_policy.app.arn }
  oidc_providers                = local.oidc_providers
  use_name_prefix               = true
  external_dns_hosted_zone_arns = ["arn:aws:route53:::hostedzone/*"]
  policy_name                   = "Shop_External_DNS_Policy"
}

module "autoscaler" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                             = "autoscaler"
  attach_cluster_autoscaler_policy = true
  cluster_autoscaler_cluster_names = ["shop"]
  oidc_providers                   = local.oidc_providers
  use_name_prefix                  = true
  policy_name                      = "AmazonEKS_Cluster_Autoscaler_Policy"
}

module "undashed" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  oidc_providers  = local.oidc_providers
  use_name_prefix = false
  name            = null
}

output "app" {
  value = {
    iam_role_arn  = module.app.arn
    iam_role_path = module.app.path
  }
}
