module "key" {
  source  = "terraform-aws-modules/kms/aws"
  version = "2.2.1"

  key_administrators = ["arn:aws:iam::123456789012:role/security"]
}
