module "resize" {
  source  = "terraform-aws-modules/lambda/aws"
  version = "6.8.0"

  function_name       = "resize"
  source_path         = "src"
  create_sam_metadata = true
}

module "image" {
  source  = "terraform-aws-modules/lambda/aws//modules/docker-build"
  version = "6.8.0"

  ecr_repo            = "resize"
  source_path         = "context"
  create_sam_metadata = true
}
