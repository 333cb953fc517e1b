module "cdn" {
  source  = "terraform-aws-modules/cloudfront/aws"
  version = "5.2.0"

  create_distribution = true
  logging_config      = {}

  create_origin_access_control  = true
  create_origin_access_identity = false
  origin_access_identities      = { assets = "Never created" }

  origin = {
    assets = {
      domain_name           = "assets.s3.eu-west-1.amazonaws.com"
      origin_access_control = "s3"
      origin_shield         = {}
      custom_origin_config  = {}
      vpc_origin_config     = {}
    }
    app = {
      domain_name = "app.example.com"
      custom_origin_config = {
        http_port              = 80
        https_port             = 443
        origin_protocol_policy = "https-only"
        origin_ssl_protocols   = ["TLSv1.2"]
      }
      custom_header = [
        # The app refuses requests without this.
        { name = "X-From-Cdn", value = var.token },
      ]
    }
  }

  origin_group = {
    both = {
      failover_status_codes      = [500, 502]
      primary_member_origin_id   = "app"
      secondary_member_origin_id = "assets"
    }
  }

  default_cache_behavior = {
    target_origin_id       = "app"
    viewer_protocol_policy = "redirect-to-https"
    query_string           = true
    headers                = ["Host"]
  }

  ordered_cache_behavior = [
    {
      path_pattern           = "/assets/*"
      target_origin_id       = "assets"
      viewer_protocol_policy = "https-only"
      compress               = true
      use_forwarded_values   = false
      cache_policy_id        = "658327ea-f89d-4fab-a63d-7e88639e58f6"
    },
    {
      path_pattern              = "/cart/*"
      target_origin_id          = "app"
      viewer_protocol_policy    = "https-only"
      query_string              = true
      query_string_cache_keys   = ["item"]
      cookies_forward           = "whitelist"
      cookies_whitelisted_names = ["session"]
    },
    {
      path_pattern           = "/search"
      target_origin_id       = "app"
      viewer_protocol_policy = "https-only"
      query_string           = true
    },
  ]

  custom_error_response = { error_code = 404, response_code = 200, response_page_path = "/index.html" }
  geo_restriction       = { restriction_type = "whitelist", locations = ["DE", "FR"] }
}

variable "token" {
  type = string
}

output "controls" {
  value = module.cdn.cloudfront_origin_access_controls_ids
}
