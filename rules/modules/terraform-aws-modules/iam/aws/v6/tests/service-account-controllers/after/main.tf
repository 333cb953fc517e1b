module "named" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                  = "disks"
  attach_ebs_csi_policy = true
  ebs_csi_kms_cmk_arns  = ["arn:aws:kms:us-east-1:123456789012:key/disks"]
  use_name_prefix       = false
}

module "aws_gateway_controller" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                                 = "aws-gateway-controller"
  attach_aws_gateway_controller_policy = true
  use_name_prefix                      = true
  policy_name                          = "AmazonEKS_AWSGatewayController"
}

module "cert_manager" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                          = "cert-manager"
  attach_cert_manager_policy    = true
  use_name_prefix               = true
  cert_manager_hosted_zone_arns = ["arn:aws:route53:::hostedzone/*"]
  policy_name                   = "AmazonEKS_Cert_Manager_Policy"
}

module "ebs_csi" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                  = "ebs-csi"
  attach_ebs_csi_policy = true
  use_name_prefix       = true
  policy_name           = "AmazonEKS_EBS_CSI_Policy"
}

module "efs_csi" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                  = "efs-csi"
  attach_efs_csi_policy = true
  use_name_prefix       = true
  policy_name           = "AmazonEKS_EFS_CSI_Policy"
}

module "mountpoint_s3_csi" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                            = "mountpoint-s3-csi"
  attach_mountpoint_s3_csi_policy = true
  use_name_prefix                 = true
  policy_name                     = "AmazonEKS_Mountpoint_S3_CSI"
}

module "external_secrets" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                                  = "external-secrets"
  attach_external_secrets_policy        = true
  use_name_prefix                       = true
  external_secrets_kms_key_arns         = ["arn:aws:kms:*:*:key/*"]
  external_secrets_secrets_manager_arns = ["arn:aws:secretsmanager:*:*:secret:*"]
  external_secrets_ssm_parameter_arns   = ["arn:aws:ssm:*:*:parameter/*"]
  policy_name                           = "AmazonEKS_External_Secrets_Policy"
}

module "fsx_lustre_csi" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                         = "fsx-lustre-csi"
  attach_fsx_lustre_csi_policy = true
  use_name_prefix              = true
  policy_name                  = "AmazonEKS_FSx_Lustre_CSI_Policy"
}

module "fsx_openzfs_csi" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                          = "fsx-openzfs-csi"
  attach_fsx_openzfs_csi_policy = true
  use_name_prefix               = true
  policy_name                   = "AmazonEKS_FSx_OpenZFS_CSI_Policy"
}

module "load_balancer_controller" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                                   = "load-balancer-controller"
  attach_load_balancer_controller_policy = true
  use_name_prefix                        = true
  policy_name                            = "AmazonEKS_AWS_Load_Balancer_Controller"
}

module "load_balancer_controller_targetgroup_only" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                                                            = "load-balancer-controller-targe"
  attach_load_balancer_controller_targetgroup_binding_only_policy = true
  use_name_prefix                                                 = true
  load_balancer_controller_targetgroup_arns                       = ["arn:aws:elasticloadbalancing:*:*:targetgroup/*/*"]
  policy_name                                                     = "AmazonEKS_AWS_Load_Balancer_Controller_TargetGroup_Only"
}

module "amazon_managed_service_prometheus" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                                             = "amazon-managed-service-prometh"
  attach_amazon_managed_service_prometheus_policy  = true
  use_name_prefix                                  = true
  amazon_managed_service_prometheus_workspace_arns = ["*"]
  policy_name                                      = "AmazonEKS_Managed_Service_Prometheus_Policy"
}

module "node_termination_handler" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                                    = "node-termination-handler"
  attach_node_termination_handler_policy  = true
  use_name_prefix                         = true
  node_termination_handler_sqs_queue_arns = ["*"]
  policy_name                             = "AmazonEKS_Node_Termination_Handler_Policy"
}

module "velero" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                  = "velero"
  attach_velero_policy  = true
  use_name_prefix       = true
  velero_s3_bucket_arns = ["*"]
  policy_name           = "AmazonEKS_Velero_Policy"
}

module "vpc_cni" {
  source  = "terraform-aws-modules/iam/aws//modules/iam-role-for-service-accounts"
  version = "6.5.0"

  name                  = "vpc-cni"
  attach_vpc_cni_policy = true
  use_name_prefix       = true
  policy_name           = "AmazonEKS_CNI_Policy"
}
