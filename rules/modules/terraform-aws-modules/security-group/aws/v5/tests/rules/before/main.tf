module "consul" {
  source  = "terraform-aws-modules/security-group/aws//modules/consul"
  version = "4.17.2"

  name                = "consul"
  ingress_cidr_blocks = ["10.0.0.0/16"]
}

module "web" {
  source  = "terraform-aws-modules/security-group/aws"
  version = "4.17.2"

  name = "web"

  ingress_prefix_list_ids  = ["pl-0123456789abcdef0"]
  ingress_with_cidr_blocks = [{ rule = "https-443-tcp", cidr_blocks = "10.0.0.0/16" }]
  egress_prefix_list_ids   = ["pl-0123456789abcdef0"]
  egress_with_cidr_blocks  = [{ rule = "https-443-tcp", cidr_blocks = "10.0.0.0/16" }]
}
