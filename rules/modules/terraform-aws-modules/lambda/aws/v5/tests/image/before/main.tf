module "image" {
  source  = "terraform-aws-modules/lambda/aws//modules/docker-build"
  version = "4.18.0"

  ecr_repo    = "resize"
  source_path = "context"
}
