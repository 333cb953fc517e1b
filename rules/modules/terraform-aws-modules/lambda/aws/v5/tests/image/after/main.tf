module "image" {
  source  = "terraform-aws-modules/lambda/aws//modules/docker-build"
  version = "5.3.0"

  ecr_repo    = "resize"
  source_path = "context"
}
