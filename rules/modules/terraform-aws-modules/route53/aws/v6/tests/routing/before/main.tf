module "records" {
  source  = "terraform-aws-modules/route53/aws//modules/records"
  version = "5.0.0"

  zone_name = "shop.test"

  records = [
    {
      name                        = "near"
      type                        = "A"
      ttl                         = 60
      records                     = ["192.0.2.1"]
      set_identifier              = "oslo"
      geoproximity_routing_policy = { coordinates = { latitude = "59.91", longitude = "10.75" } }
    },
    {
      name                        = "plain"
      type                        = "A"
      ttl                         = 60
      records                     = ["192.0.2.2"]
      alias                       = {}
      failover_routing_policy     = {}
      geolocation_routing_policy  = {}
      geoproximity_routing_policy = {}
      latency_routing_policy      = {}
      weighted_routing_policy     = {}
    },
  ]
}
