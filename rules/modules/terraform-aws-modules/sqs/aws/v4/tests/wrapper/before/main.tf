module "all" {
  source  = "terraform-aws-modules/sqs/aws//wrappers"
  version = "3.5.0"

  items = { shop = {} }
}
