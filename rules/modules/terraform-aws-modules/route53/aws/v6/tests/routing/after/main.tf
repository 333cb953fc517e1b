module "records" {
  source  = "terraform-aws-modules/route53/aws"
  version = "6.4.0"

  name        = "shop.test"
  create_zone = false

  records = {
    "near A oslo" = {
      name                        = "near"
      type                        = "A"
      ttl                         = 60
      records                     = ["192.0.2.1"]
      set_identifier              = "oslo"
      geoproximity_routing_policy = { coordinates = [{ latitude = "59.91", longitude = "10.75" }] }
    }
    "plain A" = { name = "plain", type = "A", ttl = 60, records = ["192.0.2.2"] }
  }
}
