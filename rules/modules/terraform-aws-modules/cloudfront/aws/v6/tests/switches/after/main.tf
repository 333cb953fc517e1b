module "cdn" {
  source  = "terraform-aws-modules/cloudfront/aws"
  version = "6.6.0"

  viewer_certificate = {
    acm_certificate_arn      = "arn:aws:acm:us-east-1:123456789012:certificate/shop"
    ssl_support_method       = "sni-only"
    minimum_protocol_version = "TLSv1"
  }

  origin_access_control = var.private ? {
    assets = { description = "Assets", origin_type = "s3", signing_behavior = "always", signing_protocol = "sigv4" }
  } : null

  vpc_origin = {
    app = {
      name                   = "app"
      arn                    = "arn:aws:elasticloadbalancing:eu-west-1:123456789012:loadbalancer/app/app/1"
      http_port              = 80
      https_port             = 443
      origin_protocol_policy = "http-only"
      origin_ssl_protocols   = { items = ["TLSv1.2"], quantity = 1 }
      timeouts               = { create = "30m" }
    }
  }

  cloudfront_functions = { index = { code = "function handler(event) { return event.request }" } }

  origin = {
    app = { domain_name = "app.internal", vpc_origin_config = { vpc_origin_key = "app" } }
  }

  default_cache_behavior = { target_origin_id = "app", viewer_protocol_policy = "https-only", compress = false }
  is_ipv6_enabled        = false
  ordered_cache_behavior = var.behaviors == null ? null : [for entry in var.behaviors : merge(entry, {
    compress = coalesce(try(entry.compress, null), false)
    forwarded_values = merge(try(entry.forwarded_values, null), {
      query_string            = try(entry.forwarded_values.query_string, entry.query_string, null)
      query_string_cache_keys = try(entry.forwarded_values.query_string_cache_keys, entry.query_string_cache_keys, null)
      headers                 = try(entry.forwarded_values.headers, entry.headers, null)
      cookies = merge(try(entry.forwarded_values.cookies, null), {
        forward           = try(entry.forwarded_values.cookies.forward, entry.cookies_forward, null)
        whitelisted_names = try(entry.forwarded_values.cookies.whitelisted_names, entry.cookies_whitelisted_names, null)
      })
    })
  })]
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
  value = [for origin in module.cdn.cloudfront_vpc_origins : origin.id]
}
