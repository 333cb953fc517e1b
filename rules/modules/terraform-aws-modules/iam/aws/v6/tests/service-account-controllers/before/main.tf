module "named" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name             = "disks"
  attach_ebs_csi_policy = true
  ebs_csi_kms_cmk_ids   = ["arn:aws:kms:us-east-1:123456789012:key/disks"]
}

module "aws_gateway_controller" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix                     = "aws-gateway-controller-"
  attach_aws_gateway_controller_policy = true
}

module "cert_manager" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix           = "cert-manager-"
  attach_cert_manager_policy = true
}

module "ebs_csi" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix      = "ebs-csi-"
  attach_ebs_csi_policy = true
}

module "efs_csi" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix      = "efs-csi-"
  attach_efs_csi_policy = true
}

module "mountpoint_s3_csi" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix                = "mountpoint-s3-csi-"
  attach_mountpoint_s3_csi_policy = true
}

module "external_secrets" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix               = "external-secrets-"
  attach_external_secrets_policy = true
}

module "fsx_lustre_csi" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix             = "fsx-lustre-csi-"
  attach_fsx_lustre_csi_policy = true
}

module "fsx_openzfs_csi" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix              = "fsx-openzfs-csi-"
  attach_fsx_openzfs_csi_policy = true
}

module "load_balancer_controller" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix                       = "load-balancer-controller-"
  attach_load_balancer_controller_policy = true
}

module "load_balancer_controller_targetgroup_only" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix                                                = "load-balancer-controller-targe-"
  attach_load_balancer_controller_targetgroup_binding_only_policy = true
}

module "amazon_managed_service_prometheus" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix                                = "amazon-managed-service-prometh-"
  attach_amazon_managed_service_prometheus_policy = true
}

module "node_termination_handler" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix                       = "node-termination-handler-"
  attach_node_termination_handler_policy = true
}

module "velero" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix     = "velero-"
  attach_velero_policy = true
}

module "vpc_cni" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts-eks"
  version = "5.60.0"

  role_name_prefix      = "vpc-cni-"
  attach_vpc_cni_policy = true
}
