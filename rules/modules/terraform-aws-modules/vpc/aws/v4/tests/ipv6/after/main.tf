module "vpc" {
  source  = "terraform-aws-modules/vpc/aws"
  version = "4.0.2"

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

  enable_ipv6                                                       = true
  public_subnet_assign_ipv6_address_on_creation                     = true
  public_subnet_enable_dns64                                        = false
  public_subnet_enable_resource_name_dns_aaaa_record_on_launch      = false
  private_subnet_assign_ipv6_address_on_creation                    = true
  private_subnet_enable_dns64                                       = false
  private_subnet_enable_resource_name_dns_aaaa_record_on_launch     = false
  database_subnet_assign_ipv6_address_on_creation                   = true
  database_subnet_enable_dns64                                      = false
  database_subnet_enable_resource_name_dns_aaaa_record_on_launch    = false
  redshift_subnet_assign_ipv6_address_on_creation                   = true
  redshift_subnet_enable_dns64                                      = false
  redshift_subnet_enable_resource_name_dns_aaaa_record_on_launch    = false
  elasticache_subnet_assign_ipv6_address_on_creation                = true
  elasticache_subnet_enable_dns64                                   = false
  elasticache_subnet_enable_resource_name_dns_aaaa_record_on_launch = false
  intra_subnet_assign_ipv6_address_on_creation                      = true
  intra_subnet_enable_dns64                                         = false
  intra_subnet_enable_resource_name_dns_aaaa_record_on_launch       = false
  outpost_subnet_assign_ipv6_address_on_creation                    = true
  outpost_subnet_enable_dns64                                       = false
  outpost_subnet_enable_resource_name_dns_aaaa_record_on_launch     = false
  enable_dns_hostnames                                              = false
  map_public_ip_on_launch                                           = true
  manage_default_security_group                                     = false
  manage_default_route_table                                        = false
  manage_default_network_acl                                        = false
}
