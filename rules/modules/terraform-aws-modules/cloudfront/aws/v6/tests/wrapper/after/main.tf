module "all" {
  source  = "terraform-aws-modules/cloudfront/aws//wrappers"
  version = "6.6.0"

  items = { shop = { comment = "shop" } }
}
