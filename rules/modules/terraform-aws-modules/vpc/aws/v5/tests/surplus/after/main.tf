module "intra" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "5.21.0"

  azs             = ["us-east-1a", "us-east-1b"]
  private_subnets = ["10.0.1.0/24"]
  intra_subnets   = ["10.0.2.0/24", "10.0.3.0/24"]
}

module "ipv6" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "5.21.0"

  azs                = ["us-east-1a", "us-east-1b"]
  private_subnets    = ["10.0.1.0/24", "10.0.2.0/24"]
  enable_ipv6        = true
  single_nat_gateway = true
}

module "own_log_group" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "5.21.0"

  enable_flow_log                     = true
  create_flow_log_cloudwatch_iam_role = true
  flow_log_destination_arn            = "arn:aws:logs:us-east-1:123456789012:log-group:flows"
}
