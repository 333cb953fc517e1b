module "tiers" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-assumable-roles"
  version = "5.60.0"

  create_admin_role = true
}

module "legacy" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-eks-role"
  version = "5.60.0"

  role_name = "legacy"
}

module "karpenter" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name                          = "karpenter"
  attach_karpenter_controller_policy = true
}

module "except" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-github-oidc-role"
  version = "5.60.0"

  name              = "except"
  subject_condition = "ForAnyValue:StringLike"
  subjects          = ["shop/*"]
}

module "own_policies" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-group-with-policies"
  version = "5.60.0"

  name                  = "own-policies"
  custom_group_policies = [{ name = "list", policy = file("list.json") }]
}
