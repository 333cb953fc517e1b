module "assets" {
  source  = "terraform-aws-modules/s3-bucket/aws"
  version = "5.15.4"

  bucket                           = "shop-assets"
  versioning                       = { enabled = true }
  skip_destroy_public_access_block = false
}
