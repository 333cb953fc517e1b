module "invoices" {
  source  = "terraform-aws-modules/s3-bucket/aws"
  version = "3.15.2"

  bucket = "shop-invoices"
  replication_configuration = {
    role  = "arn:aws:iam::123456789012:role/replication"
    rules = [{ prefix = "2024/", destination = { bucket = "arn:aws:s3:::shop-archive" } }]
  }
}
