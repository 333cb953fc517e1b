module "plain" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "4.0.2"

  name                          = "plain"
  cidr                          = "10.0.0.0/16"
  azs                           = ["us-east-1a"]
  public_subnets                = ["10.0.0.0/24"]
  enable_dns_hostnames          = false
  map_public_ip_on_launch       = true
  manage_default_security_group = false
  manage_default_route_table    = false
  manage_default_network_acl    = false
}

module "managed" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "4.0.2"

  name = "managed"
  cidr = "10.1.0.0/16"

  manage_default_network_acl       = true
  manage_default_route_table       = true
  manage_default_security_group    = true
  manage_default_vpc               = true
  enable_dns_hostnames             = false
  default_vpc_enable_dns_hostnames = false
  default_security_group_name      = "managed"
  default_route_table_name         = "managed"
  default_network_acl_name         = "managed"
}
