module "github" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-oidc-provider"
  version = "6.5.0"
}

module "nobody" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  name               = "nobody"
  use_name_prefix    = false
  enable_github_oidc = true
}

module "clusters" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role"
  version = "6.5.0"

  create = true
  name   = "clusters"

  oidc_provider_urls     = ["oidc.shop.test/id/1", "oidc.shop.test/id/2"]
  oidc_wildcard_subjects = ["system:serviceaccount:shop:*"]
  oidc_audiences         = ["sts.amazonaws.com"]
  use_name_prefix        = false
  enable_oidc            = true
}
