variable "script" {
  type    = string
  default = null
}

resource "aws_instance" "runner" {
  ami                         = "ami-0a1b2c3d4e5f6a7b8"
  instance_type               = "t3.small"
  user_data                   = "#!/bin/sh\ninstall-runner"
  user_data_replace_on_change = true
}

resource "aws_instance" "optional" {
  ami                         = "ami-0a1b2c3d4e5f6a7b8"
  instance_type               = "t3.small"
  user_data_base64            = var.script
  user_data_replace_on_change = var.script != null ? true : null
}

resource "aws_instance" "bare" {
  ami           = "ami-0a1b2c3d4e5f6a7b8"
  instance_type = "t3.nano"
}

resource "aws_launch_configuration" "private" {
  image_id                    = "ami-0a1b2c3d4e5f6a7b8"
  instance_type               = "t3.nano"
  associate_public_ip_address = false
}

resource "aws_cognito_user_pool_client" "hours" {
  name                   = "hours"
  user_pool_id           = "eu-west-1_example"
  refresh_token_validity = 30

  token_validity_units {
    refresh_token = "hours"
  }
}

resource "aws_cognito_user_pool_client" "days" {
  name         = "days"
  user_pool_id = "eu-west-1_example"
}

resource "aws_security_group_rule" "out" {
  type              = "egress"
  security_group_id = "sg-0a1b2c3d"
  protocol          = "tcp"
  from_port         = 443
  to_port           = 443
  prefix_list_ids   = ["pl-0a1b2c3d"]
}

data "aws_lambda_function" "live" {
  function_name = "shop"
  qualifier     = "live"
}

data "aws_lambda_function" "latest" {
  function_name = "shop"
}

output "functions" {
  value = [
    data.aws_lambda_function.live.qualified_invoke_arn,
    data.aws_lambda_function.live.version,
    data.aws_lambda_function.latest.invoke_arn,
    "${data.aws_lambda_function.latest.arn}:$LATEST",
    "$LATEST",
  ]
}
