module "all" {
  source  = "terraform-aws-modules/ec2-instance/aws//wrappers"
  version = "4.5.0"

  items = { shop = {} }
}
