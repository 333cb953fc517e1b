module "cdn" {
  source  = "terraform-aws-modules/cloudfront/aws"
  version = "6.6.0"

  create = true

  origin = {
    assets = {
      domain_name               = "assets.s3.eu-west-1.amazonaws.com"
      origin_access_control_key = "s3"
    }
    app = {
      domain_name = "app.example.com"
      custom_origin_config = {
        http_port              = 80
        https_port             = 443
        origin_protocol_policy = "https-only"
        origin_ssl_protocols   = ["TLSv1.2"]
      }
      custom_header = {
        # The app refuses requests without this.
        X-From-Cdn = var.token
      }
    }
  }

  origin_group = {
    both = {
      failover_criteria = { status_codes = [500, 502] }
      member            = [{ origin_id = "app" }, { origin_id = "assets" }]
    }
  }

  default_cache_behavior = {
    target_origin_id       = "app"
    viewer_protocol_policy = "redirect-to-https"
    compress               = false
    forwarded_values = {
      query_string = true
      headers      = ["Host"]
      cookies      = { forward = "none" }
    }
  }

  ordered_cache_behavior = [
    {
      path_pattern           = "/assets/*"
      target_origin_id       = "assets"
      viewer_protocol_policy = "https-only"
      compress               = true
      cache_policy_id        = "658327ea-f89d-4fab-a63d-7e88639e58f6"
    },
    {
      path_pattern           = "/cart/*"
      target_origin_id       = "app"
      viewer_protocol_policy = "https-only"
      compress               = false
      forwarded_values = {
        query_string            = true
        query_string_cache_keys = ["item"]
        cookies = {
          forward           = "whitelist"
          whitelisted_names = ["session"]
        }
      }
    },
    {
      path_pattern           = "/search"
      target_origin_id       = "app"
      viewer_protocol_policy = "https-only"
      compress               = false
      forwarded_values = {
        query_string = true
        cookies      = { forward = "none" }
      }
    },
  ]

  custom_error_response = [{ error_code = 404, response_code = 200, response_page_path = "/index.html" }]
  restrictions = {
    geo_restriction = { restriction_type = "whitelist", locations = ["DE", "FR"] }
  }
  is_ipv6_enabled    = false
  viewer_certificate = { cloudfront_default_certificate = true, minimum_protocol_version = "TLSv1" }
}

variable "token" {
  type = string
}

output "controls" {
  value = [for control in module.cdn.cloudfront_origin_access_controls : control.id]
}
