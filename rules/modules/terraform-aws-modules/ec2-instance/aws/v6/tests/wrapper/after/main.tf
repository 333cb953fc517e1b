module "all" {
  source  = "terraform-aws-modules/ec2-instance/aws//wrappers"
  version = "6.4.0"

  items = { shop = {} }
}
