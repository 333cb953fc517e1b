module "key" {
  source  = "terraform-aws-modules/kms/aws"
  version = "1.5.0"

  key_administrators = ["arn:aws:iam::123456789012:role/security"]
}
