module "balancer_logs" {
  source  = "terraform-aws-modules/s3-bucket/aws"
  version = "4.11.0"

  bucket                        = "shop-balancer-logs"
  attach_lb_log_delivery_policy = true
}
