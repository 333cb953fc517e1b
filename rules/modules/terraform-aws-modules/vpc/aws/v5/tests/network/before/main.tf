module "network" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "4.0.2"

  name            = "shop"
  cidr            = "10.0.0.0/16"
  azs             = ["us-east-1a", "us-east-1b"]
  private_subnets = ["10.0.1.0/24", "10.0.2.0/24"]

  enable_flow_log                      = true
  create_flow_log_cloudwatch_iam_role  = true
  create_flow_log_cloudwatch_log_group = true
}

module "endpoints" {
  source  = "terraform-aws-modules/vpc/aws//modules/vpc-endpoints"
  version = "4.0.2"

  vpc_id = module.network.vpc_id
  endpoints = {
    s3 = { service = "s3", service_type = "Gateway" }
  }
}

module "named_endpoints" {
  source  = "terraform-aws-modules/vpc/aws//modules/vpc-endpoints"
  version = "4.0.2"

  vpc_id = module.network.vpc_id
  endpoints = {
    dynamodb = { service = "dynamodb", service_type = "Gateway" }
  }
  tags = { Name = "shop" }
}
