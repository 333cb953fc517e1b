module "irsa" {
  source  = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "21.19.0"

  cluster_name = "shop"

  iam_role_source_assume_policy_documents = [jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRoleWithWebIdentity"
      Principal = { Federated = var.oidc_provider_arn }
      Condition = {
        StringEquals = {
          "${replace(var.oidc_provider_arn, "/^(.*provider/)/", "")}:sub" = ["system:serviceaccount:kube-system:karpenter"]
          "${replace(var.oidc_provider_arn, "/^(.*provider/)/", "")}:aud" = "sts.amazonaws.com"
        }
      }
    }]
  })]

  create_pod_identity_association = false
  node_iam_role_additional_policies = {
    AmazonEC2ContainerRegistryReadOnly = "arn:${data.aws_partition.current.partition}:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly"
  }
}

data "aws_partition" "current" {}

module "pod_identity" {
  source  = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "21.19.0"

  cluster_name                    = "batch"
  create_pod_identity_association = false

  iam_policy_statements = [{
    actions   = ["kms:CreateGrant"]
    resources = ["*"]
    condition = [{ test = "Bool", variable = "kms:GrantIsForAWSResource", values = ["true"] }]
  }]

  node_iam_role_additional_policies = {
    ssm                                = "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore"
    AmazonEC2ContainerRegistryReadOnly = "arn:${data.aws_partition.current.partition}:iam::aws:policy/AmazonEC2ContainerRegistryReadOnly"
  }
}

variable "oidc_provider_arn" {
  type = string
}
