//! Repair writes a value from the plan only where that is right for everyone who shares the code.

use serde_json::json;

use crate::rehearsal::judged;
use crate::sabotage::{GROUP, STORAGE, patch};
use crate::support::{Azure, Lab, Moto, actions};

/// A resource that 2.x spreads over zones by default. 3.x would replace it, which `prevent_destroy` makes an error.
const ADDRESS: &str = r#"
resource "azurerm_public_ip" "main" {
  name                = "ip"
  location            = "westeurope"
  resource_group_name = azurerm_resource_group.main.name
  allocation_method   = "Static"
  sku                 = "Standard"

  lifecycle {
    prevent_destroy = true
  }
}
"#;

#[test]
#[ignore = "needs the lab"]
fn a_value_is_written_only_if_every_workspace_has_it() {
    let Some(mut lab) = Lab::with(&["terraform", "azurerm@2.99.0", "azurerm@3.13.0"]) else { return };
    let azure = Azure::start(&mut lab);
    lab.write("main.tf", [GROUP, ADDRESS].concat());
    lab.deploy(&[]);
    lab.terraform(&["workspace", "new", "blue"]);
    lab.terraform(&["apply", "-auto-approve"]);
    let upgrade =
        |options: &[&str]| lab.tfhop(&[&["upgrade", "--provider", "azurerm@3.13.0", "--dry-run"], options].concat());
    let (both, zones) = (["--workspace", "default", "--workspace", "blue"], "= [\"1\", \"2\"]");

    upgrade(&[]).exits(3).says("workspace default shares this code").never_says(zones);
    let run = upgrade(&both).exits(0).says(zones);
    assert_eq!(run.stderr.matches("baseline: terraform plan").count(), 2, "{}", run.stderr);
    assert_eq!(run.stderr.matches("terraform init").count(), 4, "{}", run.stderr);

    patch(&azure, "blue/providers/Microsoft.Network/publicIPAddresses/ip", &json!({"zones": ["1", "2", "3"]}));
    upgrade(&both).exits(3).says("have different values").never_says(zones);
}

#[test]
#[ignore = "needs the lab"]
fn without_rules_defaults_are_pinned_but_drift_is_not_copied() {
    let Some(mut lab) = Lab::with(&["terraform", "azurerm@2.99.0", "azurerm@3.13.0"]) else { return };
    let azure = Azure::start(&mut lab);
    lab.write("main.tf", [GROUP, STORAGE, ADDRESS].concat());
    lab.deploy(&[]);
    // The old code plans to undo the first of these, and says nothing of the second.
    patch(&azure, "default/providers/Microsoft.Storage/storageAccounts/assets", &json!({"tags": {"by": "portal"}}));
    patch(&azure, "default/providers/Microsoft.Network/publicIPAddresses/ip", &json!({"zones": ["3"]}));

    let run = lab.tfhop(&["upgrade", "--provider", "azurerm@3.13.0", "--no-rules", "--format", "json"]).exits(3);
    let left = [
        "upgrade replace azurerm_public_ip.main zones",
        "upgrade update azurerm_storage_account.main cross_tenant_replication_enabled",
        "baseline update azurerm_storage_account.main tags.by",
    ];
    assert_eq!(judged(&run).1, left, "{}", run.stdout);
    run.says("not repaired: it may have been changed outside Terraform").says("need not mean `false`");
    let code = lab.read("main.tf").split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        code.contains("min_tls_version = \"TLS1_0\"")
            && !code.contains("zones")
            && !code.contains("portal")
            && !code.contains("cross_tenant"),
        "{code}"
    );
}

const BUCKETS: &str = r#"
variable "logged" {
  type = bool
}

resource "aws_s3_bucket" "never_versioned" {
  bucket = "never-versioned"

  versioning {
    enabled = false
  }

  lifecycle_rule {
    enabled = true
    prefix  = "tmp/"

    expiration {
      days = 7
    }
  }
}

resource "aws_s3_bucket" "plain" {
  bucket = "plain"

  dynamic "versioning" {
    for_each = var.logged ? [1] : []

    content {
      enabled = true
    }
  }
}
"#;

#[test]
#[ignore = "needs the lab"]
fn an_alternative_is_taken_and_an_import_without_a_target_dropped() {
    let Some(mut lab) = Lab::with(&["terraform", "moto_server", "aws@3.74.1", "aws@4.67.0"]) else { return };
    let moto = Moto::start(&mut lab);
    let provider = format!(
        r#"terraform {{
  required_providers {{
    aws = {{ source = "hashicorp/aws", version = "~> 3.74" }}
  }}
}}

provider "aws" {{
  s3_force_path_style         = true
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true

  endpoints {{
    s3 = "{}"
  }}
}}
"#,
        moto.url
    );
    lab.write("main.tf", provider + BUCKETS);
    lab.deploy(&["-var=logged=false"]);

    lab.tfhop(&["upgrade", "--provider", "aws@4.67.0", "--var", "logged=false"]).exits(0).never_says("dropped-setting");
    assert!(lab.read("main.tf").contains("status = \"Disabled\""), "{}", lab.read("main.tf"));
    lab.terraform(&["init"]);
    let imports =
        ["lifecycle_configuration", "versioning"].map(|kind| format!("import aws_s3_bucket_{kind}.never_versioned"));
    assert_eq!(actions(&lab.plan(&["-var=logged=false"])), imports);
}

/// 2.x spreads each of these addresses over zones by default.
const BALANCER: &str = r#"
resource "azurerm_lb" "main" {
  name                = "lb"
  location            = "westeurope"
  resource_group_name = azurerm_resource_group.main.name
  sku                 = "Standard"

  dynamic "frontend_ip_configuration" {
    for_each = ["a", "b"]

    content {
      name      = frontend_ip_configuration.value
      subnet_id = "${azurerm_resource_group.main.id}/providers/Microsoft.Network/virtualNetworks/net/subnets/main"
    }
  }
}
"#;

#[test]
#[ignore = "needs the lab"]
fn a_value_that_every_element_has_is_written_into_a_dynamic_block() {
    let Some(mut lab) = Lab::with(&["terraform", "azurerm@2.99.0", "azurerm@3.13.0"]) else { return };
    let _azure = Azure::start(&mut lab);
    lab.write("main.tf", [GROUP, BALANCER].concat());
    lab.deploy(&[]);
    lab.tfhop(&["upgrade", "--provider", "azurerm@3.13.0", "--no-rules"]).exits(0).says("tfhop/repair");
    assert!(lab.read("main.tf").contains("      zones     = [\"1\", \"2\""), "{}", lab.read("main.tf"));
}

#[test]
#[ignore = "needs the lab"]
fn a_flag_that_the_object_lacks_gets_the_value_that_a_rule_offers() {
    let Some(mut lab) = Lab::with(&["terraform", "azurerm@2.99.0", "azurerm@3.13.0"]) else { return };
    let _azure = Azure::start(&mut lab);
    lab.write("main.tf", [GROUP, STORAGE].concat());
    lab.deploy(&[]);
    lab.tfhop(&["upgrade", "--provider", "azurerm@3.13.0"]).exits(0).says("The object has no value for");
    let code = lab.read("main.tf").split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(code.contains("cross_tenant_replication_enabled = false"), "{code}");
}
