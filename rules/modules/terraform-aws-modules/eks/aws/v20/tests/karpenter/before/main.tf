module "defaults" {
  source  = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "19.21.0"

  cluster_name           = var.cluster_name
  cluster_ip_family      = "ipv6"
  irsa_oidc_provider_arn = var.oidc_provider_arn
}

module "named" {
  source  = "terraform-aws-modules/eks/aws//modules/karpenter"
  version = "19.21.0"

  cluster_name           = var.cluster_name
  irsa_oidc_provider_arn = var.oidc_provider_arn

  # The controller.
  create_irsa                   = true
  irsa_name                     = "karpenter"
  irsa_path                     = "/platform/"
  irsa_description              = "Launches nodes"
  irsa_max_session_duration     = 7200
  irsa_permissions_boundary_arn = "arn:aws:iam::111122223333:policy/controllers"
  irsa_tags                     = { role = "controller" }
  irsa_use_name_prefix          = false
  irsa_ssm_parameter_arns       = ["arn:aws:ssm:*:*:parameter/images/*"]
  irsa_subnet_account_id        = "444455556666"
  irsa_tag_key                  = "cluster"
  irsa_tag_values               = ["shop"]
  policies                      = { keys = "arn:aws:iam::111122223333:policy/keys" }

  enable_karpenter_instance_profile_creation = true

  # The nodes.
  create_iam_role               = true
  iam_role_arn                  = null
  iam_role_name                 = "nodes"
  iam_role_path                 = "/nodes/"
  iam_role_description          = "Runs pods"
  iam_role_max_session_duration = 3600
  iam_role_permissions_boundary = "arn:aws:iam::111122223333:policy/nodes"
  iam_role_tags                 = { role = "node" }
  iam_role_use_name_prefix      = false
  iam_role_attach_cni_policy    = false
  iam_role_additional_policies  = { ssm = "arn:aws:iam::aws:policy/AmazonSSMManagedInstanceCore" }
}

output "roles" {
  value = {
    controller = [module.named.irsa_arn, module.named.irsa_name, module.named.irsa_unique_id]
    nodes      = [module.named.role_arn, module.named.role_name, module.named.role_unique_id]
  }
}

variable "cluster_name" {
  type = string
}

variable "oidc_provider_arn" {
  type = string
}
