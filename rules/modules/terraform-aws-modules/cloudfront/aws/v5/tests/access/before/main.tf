module "cdn" {
  source  = "terraform-aws-modules/cloudfront/aws"
  version = "4.2.0"

  create_origin_access_control = true
  origin_access_control = {
    assets = {
      name             = "shop-assets"
      description      = "The shop's assets"
      origin_type      = "s3"
      signing_behavior = "always"
      signing_protocol = "sigv4"
    }
  }
}
