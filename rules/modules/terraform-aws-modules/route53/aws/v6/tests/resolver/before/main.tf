module "inbound" {
  source  = "terraform-aws-modules/route53/aws//modules/resolver-endpoints"
  version = "5.0.0"

  name       = "inbound"
  subnet_ids = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]

  create_security_group              = false
  security_group_ids                 = ["sg-0123456789abcdef0"]
  security_group_ingress_cidr_blocks = []
}

output "inbound" {
  value = {
    route53_resolver_endpoint_id                 = module.inbound.route53_resolver_endpoint_id
    route53_resolver_endpoint_arn                = module.inbound.route53_resolver_endpoint_arn
    route53_resolver_endpoint_host_vpc_id        = module.inbound.route53_resolver_endpoint_host_vpc_id
    route53_resolver_endpoint_security_group_ids = module.inbound.route53_resolver_endpoint_security_group_ids
    route53_resolver_endpoint_ip_addresses       = module.inbound.route53_resolver_endpoint_ip_addresses
  }
}
