module "all" {
  source  = "terraform-aws-modules/ec2-instance/aws//wrappers"
  version = "5.8.0"

  items = { shop = {} }
}
