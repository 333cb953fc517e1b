module "cdn" {
  source  = "terraform-aws-modules/cloudfront/aws"
  version = "5.2.0"

  viewer_certificate = {
    acm_certificate_arn = "arn:aws:acm:us-east-1:123456789012:certificate/shop"
    ssl_support_method  = "sni-only"
  }

  create_origin_access_control = var.private
  origin_access_control = {
    assets = { description = "Assets", origin_type = "s3", signing_behavior = "always", signing_protocol = "sigv4" }
  }

  create_vpc_origin   = true
  vpc_origin_timeouts = { create = "30m" }
  vpc_origin = {
    app = {
      name                   = "app"
      arn                    = "arn:aws:elasticloadbalancing:eu-west-1:123456789012:loadbalancer/app/app/1"
      http_port              = 80
      https_port             = 443
      origin_protocol_policy = "http-only"
      origin_ssl_protocols   = { items = ["TLSv1.2"], quantity = 1 }
    }
  }

  create_cloudfront_function = true
  cloudfront_functions       = { index = { code = "function handler(event) { return event.request }" } }

  response_headers_policies = { unused = { comment = "Never created" } }

  origin = {
    app = { domain_name = "app.internal", vpc_origin_config = { vpc_origin = "app" } }
  }

  default_cache_behavior = { target_origin_id = "app", viewer_protocol_policy = "https-only" }
  ordered_cache_behavior = var.behaviors
}

variable "private" {
  type    = bool
  default = true
}

variable "behaviors" {
  type = any
  default = [
    { path_pattern = "/search", target_origin_id = "app", viewer_protocol_policy = "https-only", query_string = true },
  ]
}

output "vpc_origins" {
  value = module.cdn.cloudfront_vpc_origin_ids
}
