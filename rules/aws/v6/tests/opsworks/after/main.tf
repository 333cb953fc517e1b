resource "aws_opsworks_user_profile" "deploy" {
  user_arn     = "arn:aws:iam::123456789012:user/deploy"
  ssh_username = "deploy"
}
