resource "aws_iam_role" "job" {
  name               = "job"
  assume_role_policy = jsonencode({ Version = "2012-10-17", Statement = [] })
}

resource "aws_iam_role_policy_attachment" "job_readonlyaccess" {
  role       = aws_iam_role.job.name
  policy_arn = "arn:aws:iam::aws:policy/ReadOnlyAccess"
}

resource "aws_iam_role_policy_attachment" "job_awslambdabasicexecutionrole" {
  role       = aws_iam_role.job.name
  policy_arn = "arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole"
}

resource "aws_iam_role_policy_attachments_exclusive" "job" {
  role_name = aws_iam_role.job.name
  policy_arns = [
    aws_iam_role_policy_attachment.job_readonlyaccess.policy_arn,
    aws_iam_role_policy_attachment.job_awslambdabasicexecutionrole.policy_arn,
  ]
}

# The job writes its results here.
resource "aws_iam_role_policy" "job" {
  role = aws_iam_role.job.name
  name = "results"
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:PutObject", Resource = "*" }]
  })
}

resource "aws_iam_role_policies_exclusive" "job" {
  role_name    = aws_iam_role.job.name
  policy_names = [aws_iam_role_policy.job.name]
}

variable "policy_arns" {
  type    = list(string)
  default = []
}

resource "aws_iam_role" "configurable" {
  name                = "configurable"
  assume_role_policy  = jsonencode({ Version = "2012-10-17", Statement = [] })
  managed_policy_arns = var.policy_arns
}
