module "all" {
  source  = "terraform-aws-modules/sqs/aws//wrappers"
  version = "4.3.1"

  items = { shop = {} }
}
