module "inbound" {
  source  = "terraform-aws-modules/route53/aws//modules/resolver-endpoint"
  version = "6.4.0"

  name       = "inbound"
  ip_address = [{ subnet_id = "subnet-0123456789abcdef0" }, { subnet_id = "subnet-0123456789abcdef1" }]

  create_security_group = false
  security_group_ids    = ["sg-0123456789abcdef0"]
  type                  = "IPV4"
}

output "inbound" {
  value = {
    route53_resolver_endpoint_id                 = module.inbound.id
    route53_resolver_endpoint_arn                = module.inbound.arn
    route53_resolver_endpoint_host_vpc_id        = module.inbound.host_vpc_id
    route53_resolver_endpoint_security_group_ids = module.inbound.security_group_ids
    route53_resolver_endpoint_ip_addresses       = module.inbound.ip_addresses
  }
}
