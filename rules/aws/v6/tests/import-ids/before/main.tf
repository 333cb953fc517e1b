import {
  to = aws_appflow_connector_profile.warehouse
  id = "arn:aws:appflow:eu-west-1:123456789012:connectorprofile/warehouse"
}

resource "aws_appflow_connector_profile" "warehouse" {
  name            = "warehouse"
  connector_type  = "Datadog"
  connection_mode = "Public"

  connector_profile_config {
    connector_profile_credentials {}
    connector_profile_properties {}
  }
}

import {
  to = aws_opensearch_authorize_vpc_endpoint_access.partner
  id = "search"
}

resource "aws_opensearch_authorize_vpc_endpoint_access" "partner" {
  domain_name = "search"
  account     = "123456789012"
}

import {
  to = aws_sagemaker_image_version.kernel
  id = "kernel"
}

resource "aws_sagemaker_image_version" "kernel" {
  image_name = "kernel"
  base_image = "123456789012.dkr.ecr.eu-west-1.amazonaws.com/kernel:1"
}
