module "irsa" {
  source  = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "20.37.2"

  cluster_name = "shop"

  enable_irsa                     = true
  irsa_oidc_provider_arn          = var.oidc_provider_arn
  irsa_namespace_service_accounts = ["kube-system:karpenter"]

  enable_pod_identity             = false
  create_pod_identity_association = true
}

module "pod_identity" {
  source  = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "20.37.2"

  cluster_name          = "batch"
  enable_v1_permissions = true

  iam_policy_statements = [{
    actions    = ["kms:CreateGrant"]
    resources  = ["*"]
    conditions = [{ test = "Bool", variable = "kms:GrantIsForAWSResource", values = ["true"] }]
  }]

  node_iam_role_additional_policies = {
    ssm = "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore"
  }
}

variable "oidc_provider_arn" {
  type = string
}
