module "ci" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-role"
  version = "5.20.0"

  create_role       = true
  role_name         = "ci"
  trusted_role_arns = ["arn:aws:iam::210987654321:root"]
}

module "custom" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-role"
  version = "5.20.0"

  create_role              = true
  role_name                = "custom"
  custom_role_trust_policy = file("trust.json")
}

module "oidc" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-role-with-oidc"
  version = "5.20.0"

  create_role  = true
  role_name    = "oidc"
  provider_url = "oidc.shop.test"
}

module "saml" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-role-with-saml"
  version = "5.20.0"

  create_role = true
  role_name   = "saml"
  provider_id = "arn:aws:iam::123456789012:saml-provider/staff"
}
