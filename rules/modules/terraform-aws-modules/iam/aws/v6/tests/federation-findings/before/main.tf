module "github" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-github-oidc-provider"
  version = "5.60.0"

  additional_thumbprints = ["0123456789abcdef0123456789abcdef01234567"]
}

module "nobody" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-github-oidc-role"
  version = "5.60.0"

  name = "nobody"
}

module "clusters" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-role-with-oidc"
  version = "5.60.0"

  create_role = true
  role_name   = "clusters"

  provider_urls                  = ["oidc.shop.test/id/1", "oidc.shop.test/id/2"]
  oidc_subjects_with_wildcards   = ["system:serviceaccount:shop:*"]
  oidc_fully_qualified_audiences = ["sts.amazonaws.com"]
}
