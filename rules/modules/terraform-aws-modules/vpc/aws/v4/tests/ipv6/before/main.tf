module "vpc" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "3.19.0"

  name = "dual-stack"
  cidr = "10.0.0.0/16"
  azs  = ["us-east-1a"]

  public_subnets      = ["10.0.0.0/24"]
  private_subnets     = ["10.0.1.0/24"]
  database_subnets    = ["10.0.2.0/24"]
  redshift_subnets    = ["10.0.3.0/24"]
  elasticache_subnets = ["10.0.4.0/24"]
  intra_subnets       = ["10.0.5.0/24"]
  outpost_subnets     = ["10.0.6.0/24"]

  enable_ipv6                     = true
  assign_ipv6_address_on_creation = true
}
