module "resize" {
  source  = "terraform-aws-modules/lambda/aws"
  version = "8.8.1"

  function_name = "resize"
  source_path   = "src"
}

module "packaged" {
  source  = "terraform-aws-modules/lambda/aws"
  version = "8.8.1"

  function_name          = "packaged"
  create_package         = false
  local_existing_package = "packaged.zip"
}
