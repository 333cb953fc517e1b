module "defaults" {
  source  = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "20.37.2"

  cluster_name            = var.cluster_name
  cluster_ip_family       = "ipv6"
  irsa_oidc_provider_arn  = var.oidc_provider_arn
  create_access_entry     = false
  iam_role_name           = "KarpenterIRSA-${var.cluster_name}"
  iam_role_description    = "Karpenter IAM role for service account"
  iam_policy_name         = "KarpenterIRSA-${var.cluster_name}"
  iam_policy_description  = "Karpenter IAM role for service account"
  enable_irsa             = true
  enable_pod_identity     = false
  create_instance_profile = true
}

module "named" {
  source  = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "20.37.2"

  cluster_name           = var.cluster_name
  irsa_oidc_provider_arn = var.oidc_provider_arn

  # The controller.
  create_iam_role                   = true
  iam_role_name                     = "karpenter"
  iam_role_path                     = "/platform/"
  iam_role_description              = "Launches nodes"
  iam_role_max_session_duration     = 7200
  iam_role_permissions_boundary_arn = "arn:aws:iam::111122223333:policy/controllers"
  iam_role_tags                     = { role = "controller" }
  iam_role_use_name_prefix          = false
  ami_id_ssm_parameter_arns         = ["arn:aws:ssm:*:*:parameter/images/*"]
  iam_role_policies                 = { keys = "arn:aws:iam::111122223333:policy/keys" }

  # The nodes.
  create_node_iam_role               = true
  node_iam_role_arn                  = null
  node_iam_role_name                 = "nodes"
  node_iam_role_path                 = "/nodes/"
  node_iam_role_description          = "Runs pods"
  node_iam_role_max_session_duration = 3600
  node_iam_role_permissions_boundary = "arn:aws:iam::111122223333:policy/nodes"
  node_iam_role_tags                 = { role = "node" }
  node_iam_role_use_name_prefix      = false
  node_iam_role_attach_cni_policy    = false
  node_iam_role_additional_policies  = { ssm = "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore" }
  create_access_entry                = false
  iam_policy_name                    = "karpenter"
  iam_policy_description             = "Launches nodes"
  iam_policy_path                    = "/platform/"
  enable_irsa                        = true
  enable_pod_identity                = false
  create_instance_profile            = true
}

output "roles" {
  value = {
    controller = [module.named.iam_role_arn, module.named.iam_role_name, module.named.iam_role_unique_id]
    nodes      = [module.named.node_iam_role_arn, module.named.node_iam_role_name, module.named.node_iam_role_unique_id]
  }
}

variable "cluster_name" {
  type = string
}

variable "oidc_provider_arn" {
  type = string
}
