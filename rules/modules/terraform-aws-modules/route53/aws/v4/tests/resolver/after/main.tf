module "outbound" {
  source  = "terraform-aws-modules/route53/aws//modules/resolver-endpoints"
  version = "4.1.0"

  name                              = "outbound"
  direction                         = "OUTBOUND"
  vpc_id                            = "vpc-0123456789abcdef0"
  subnet_ids                        = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]
  security_group_egress_cidr_blocks = ["0.0.0.0/0"]
}
