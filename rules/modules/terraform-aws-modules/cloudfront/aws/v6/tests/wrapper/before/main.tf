module "all" {
  source  = "terraform-aws-modules/cloudfront/aws//wrappers"
  version = "5.2.0"

  items = { shop = { comment = "shop" } }
}
