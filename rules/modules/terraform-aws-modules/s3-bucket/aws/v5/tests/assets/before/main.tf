module "assets" {
  source  = "terraform-aws-modules/s3-bucket/aws"
  version = "4.11.0"

  bucket     = "shop-assets"
  versioning = { enabled = true }
}
