import {
  to = aws_cloudtrail.named
  id = "named"
}

resource "aws_cloudtrail" "named" {
  name           = "named"
  s3_bucket_name = "shop"
}

import {
  to = aws_servicecatalog_principal_portfolio_association.users
  id = "en,arn:aws:iam::123456789012:role/users,port-0a1b2c3d4e5f6"
}

resource "aws_servicecatalog_principal_portfolio_association" "users" {
  portfolio_id  = "port-0a1b2c3d4e5f6"
  principal_arn = "arn:aws:iam::123456789012:role/users"
}
