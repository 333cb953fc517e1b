module "consul" {
  source  = "terraform-aws-modules/security-group/aws//modules/consul"
  version = "5.3.1"

  name                = "consul"
  ingress_cidr_blocks = ["10.0.0.0/16"]
  auto_ingress_rules  = ["consul-tcp", "consul-grpc-tcp", "consul-webui-http-tcp", "consul-webui-https-tcp", "consul-dns-tcp", "consul-dns-udp", "consul-serf-lan-tcp", "consul-serf-lan-udp", "consul-serf-wan-tcp", "consul-serf-wan-udp"]
}

module "web" {
  source  = "terraform-aws-modules/security-group/aws"
  version = "5.3.1"

  name = "web"

  ingress_prefix_list_ids  = ["pl-0123456789abcdef0"]
  ingress_with_cidr_blocks = [{ rule = "https-443-tcp", cidr_blocks = "10.0.0.0/16" }]
  egress_prefix_list_ids   = ["pl-0123456789abcdef0"]
  egress_with_cidr_blocks  = [{ rule = "https-443-tcp", cidr_blocks = "10.0.0.0/16" }]
}
