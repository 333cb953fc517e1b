module "eks" {
  source  = "terraform-aws-modules/eks/aws"
  version = "21.19.0"

  name       = var.name
  subnet_ids = var.subnet_ids

  addons = var.addons == null ? null : { for entry_key, entry in var.addons : entry_key => merge(entry, {
    most_recent                 = try(entry.most_recent, null) != null ? entry.most_recent : (try(entry.addon_version, null) == null ? false : null)
    resolve_conflicts_on_create = coalesce(try(entry.resolve_conflicts_on_create, null), "OVERWRITE")
  }) }
  compute_config = var.compute_config == null ? null : (length(merge({ for key, value in var.compute_config : key => value if !contains(["node_pools"], key) }, { for key, value in {
    node_pools = try(var.compute_config.node_pools, null) == null ? null : (coalesce(try(var.compute_config.enabled, null), false) && length(var.compute_config.node_pools) > 0 ? var.compute_config.node_pools : null)
    } : key => value if value != null })) > 0 ? merge(var.compute_config, {
    node_pools = try(var.compute_config.node_pools, null) == null ? null : (coalesce(try(var.compute_config.enabled, null), false) && length(var.compute_config.node_pools) > 0 ? var.compute_config.node_pools : null)
  }) : null)
  iam_role_additional_policies = merge({ for key, value in merge({}, var.policies) : key => value if !contains(["AmazonEKSVPCResourceController"], key) }, { for key, value in {
    AmazonEKSVPCResourceController = try(var.policies.AmazonEKSVPCResourceController, null) != null ? var.policies.AmazonEKSVPCResourceController : (try(var.compute_config.enabled, false) != true ? "arn:${data.aws_partition.current.partition}:iam::aws:policy/AmazonEKSVPCResourceController" : null)
  } : key => value if value != null })

  eks_managed_node_groups = var.node_groups == null ? null : { for entry_key, entry in var.node_groups : entry_key => merge(entry, {
    kubernetes_version                 = try(entry.kubernetes_version, entry.cluster_version, null)
    ami_type                           = try(entry.ami_type, null) != null ? entry.ami_type : (try(entry.ami_id, null) != null ? { linux = "AL2_x86_64", al2023 = "AL2023_x86_64_STANDARD", bottlerocket = "BOTTLEROCKET_x86_64", windows = "WINDOWS_CORE_2022_x86_64" }[coalesce(try(entry.platform, null), "linux")] : null)
    use_latest_ami_release_version     = coalesce(try(entry.use_latest_ami_release_version, null), false)
    enable_monitoring                  = coalesce(try(entry.enable_monitoring, null), true)
    metadata_options                   = try(entry.metadata_options, { http_put_response_hop_limit = 2 })
    enable_efa_only                    = try(entry.enable_efa_only, null) != null ? entry.enable_efa_only : (try(entry.enable_efa_support, null) != null ? false : null)
    capacity_reservation_specification = try(entry.capacity_reservation_specification, null) == null ? null : (length(entry.capacity_reservation_specification) > 0 ? entry.capacity_reservation_specification : null)
    cpu_options                        = try(entry.cpu_options, null) == null ? null : (length(entry.cpu_options) > 0 ? entry.cpu_options : null)
    credit_specification               = try(entry.credit_specification, null) == null ? null : (length(entry.credit_specification) > 0 ? entry.credit_specification : null)
    enclave_options                    = try(entry.enclave_options, null) == null ? null : (length(entry.enclave_options) > 0 ? entry.enclave_options : null)
    instance_market_options            = try(entry.instance_market_options, null) == null ? null : (length(entry.instance_market_options) > 0 ? entry.instance_market_options : null)
    maintenance_options                = try(entry.maintenance_options, null) == null ? null : (length(entry.maintenance_options) > 0 ? entry.maintenance_options : null)
    placement                          = try(entry.placement, null) == null ? null : (length(entry.placement) > 0 ? entry.placement : null)
    private_dns_name_options           = try(entry.private_dns_name_options, null) == null ? null : (length(entry.private_dns_name_options) > 0 ? entry.private_dns_name_options : null)
    remote_access                      = try(entry.remote_access, null) == null ? null : (length(entry.remote_access) > 0 ? entry.remote_access : null)
    update_config                      = try(entry.update_config, null) == null ? null : (length(entry.update_config) > 0 ? entry.update_config : null)
    block_device_mappings              = try(entry.block_device_mappings, null) == null ? null : { for key, item in entry.block_device_mappings : key => item }
    taints                             = try(entry.taints, null) == null ? null : { for key, item in entry.taints : key => item }
    license_specifications             = try(entry.license_specifications, null) == null ? null : [for item in entry.license_specifications : item]
    iam_role_policy_statements         = try(entry.iam_role_policy_statements, null) == null ? null : (length(entry.iam_role_policy_statements) > 0 ? [for item in entry.iam_role_policy_statements : merge(item, { condition = try(item.condition, item.conditions, null) })] : null)
  }) }
}

data "aws_partition" "current" {}

module "policies" {
  source  = "terraform-aws-modules/eks/aws"
  version = "21.19.0"

  name       = "policies"
  subnet_ids = var.subnet_ids

  iam_role_additional_policies = merge({ for key, value in merge({}, var.policies) : key => value if !contains(["AmazonEKSVPCResourceController"], key) }, { for key, value in {
    AmazonEKSVPCResourceController = try(var.policies.AmazonEKSVPCResourceController, null) != null ? var.policies.AmazonEKSVPCResourceController : "arn:${data.aws_partition.current.partition}:iam::aws:policy/AmazonEKSVPCResourceController"
  } : key => value if value != null })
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
