module "resize" {
  source  = "terraform-aws-modules/lambda/aws"
  version = "5.3.0"

  function_name = "resize"
  source_path   = "src"
}

module "image" {
  source  = "terraform-aws-modules/lambda/aws//modules/docker-build"
  version = "5.3.0"

  ecr_repo    = "resize"
  source_path = "context"
}
