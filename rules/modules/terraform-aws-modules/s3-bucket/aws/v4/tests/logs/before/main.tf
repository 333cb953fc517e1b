module "balancer_logs" {
  source  = "terraform-aws-modules/s3-bucket/aws"
  version = "3.15.2"

  bucket                        = "shop-balancer-logs"
  attach_lb_log_delivery_policy = true
}
