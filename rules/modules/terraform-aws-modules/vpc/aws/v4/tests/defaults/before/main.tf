module "plain" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "3.19.0"

  name               = "plain"
  cidr               = "10.0.0.0/16"
  azs                = ["us-east-1a"]
  public_subnets     = ["10.0.0.0/24"]
  enable_classiclink = false
}

module "managed" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "3.19.0"

  name = "managed"
  cidr = "10.1.0.0/16"

  manage_default_network_acl    = true
  manage_default_route_table    = true
  manage_default_security_group = true
  manage_default_vpc            = true
}
