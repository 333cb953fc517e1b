module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "20.37.2"

  cluster_name = var.name
  subnet_ids   = var.subnet_ids

  cluster_addons               = var.addons
  cluster_compute_config       = var.compute_config
  iam_role_additional_policies = var.policies

  eks_managed_node_groups = var.node_groups
}

module "policies" {
  source  = "terraform-aws-modules/eks/aws"
  version = "20.37.2"

  cluster_name = "policies"
  subnet_ids   = var.subnet_ids

  iam_role_additional_policies = var.policies
}

variable "name" {
  type = string
}

variable "subnet_ids" {
  type = list(string)
}

variable "addons" {
  type = any
}

variable "compute_config" {
  type = any
}

variable "policies" {
  type = map(string)
}

variable "node_groups" {
  type = any
}
