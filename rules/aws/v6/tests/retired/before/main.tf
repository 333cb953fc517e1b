resource "aws_opsworks_user_profile" "admin" {
  user_arn     = "arn:aws:iam::123456789012:user/admin"
  ssh_username = "admin"
}
