//! A correct upgrade, spoiled in each of the ways that a green verdict must never survive.

use std::fs;

use serde_json::{Value, json};

use crate::rehearsal::judged;
use crate::support::{Azure, Lab, Run};

pub const GROUP: &str = r#"terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 2.99"
    }
  }
}

provider "azurerm" {
  features {}
}

resource "azurerm_resource_group" "main" {
  name     = terraform.workspace
  location = "westeurope"
  tags     = { owner = "shop" }
}
"#;

pub const STORAGE: &str = r#"
resource "azurerm_storage_account" "main" {
  name                     = "assets"
  location                 = "westeurope"
  resource_group_name      = azurerm_resource_group.main.name
  account_tier             = "Standard"
  account_replication_type = "LRS"
}
"#;

const REST: &str = r#"
resource "azurerm_virtual_network" "main" {
  name                = "net"
  location            = "westeurope"
  resource_group_name = azurerm_resource_group.main.name
  address_space       = ["10.0.0.0/16"]
}

resource "azurerm_subnet" "main" {
  name                 = "data"
  resource_group_name  = azurerm_resource_group.main.name
  virtual_network_name = azurerm_virtual_network.main.name
  address_prefix       = "10.0.1.0/24"

  enforce_private_link_endpoint_network_policies = true
}

resource "azurerm_app_service_plan" "main" {
  name                = "plan"
  location            = "westeurope"
  resource_group_name = azurerm_resource_group.main.name
  kind                = "Linux"
  reserved            = true

  sku {
    tier = "Standard"
    size = "S1"
  }
}

output "range" {
  value = azurerm_subnet.main.address_prefix
}
"#;

/// The new argument means the opposite, so this needs `!old`.
const WRONG_RULE: &str = r#"[[rule]]
resource = "azurerm_subnet"
convert = "enforce_private_link_endpoint_network_policies"
to = "private_endpoint_network_policies_enabled"
value = "old"
"#;

/// Changes an object behind Terraform's back, as someone in the portal would.
pub fn patch(azure: &Azure, below_groups: &str, body: &Value) {
    let env: Value = serde_json::from_slice(&fs::read(azure.home.join("env.json")).unwrap()).unwrap();
    let [host, subscription] = ["ARM_METADATA_HOSTNAME", "ARM_SUBSCRIPTION_ID"].map(|name| env[name].as_str().unwrap());
    let url = format!("http://{host}/subscriptions/{subscription}/resourceGroups/{below_groups}");
    let client = reqwest::blocking::Client::builder().no_proxy().build().unwrap();
    assert!(client.patch(url).json(body).send().unwrap().status().is_success());
}

/// Removes the top-level block that starts like this.
fn without_block(text: &str, start: &str) -> String {
    let (before, rest) = text.split_once(start).unwrap_or_else(|| panic!("no {start} in:\n{text}"));
    format!("{before}{}", rest.split_once("\n}\n").unwrap().1)
}

#[track_caller]
fn expect(run: Run, status: i32, verdict: &str, unexplained: &[&str]) -> Run {
    let (found, mut differences) = judged(&run);
    differences.retain(|difference| !difference.starts_with("step "));
    assert_eq!(
        (found.as_str(), differences),
        (verdict, unexplained.iter().map(|&d| d.to_owned()).collect()),
        "{}",
        run.stdout
    );
    run.exits(status)
}

#[test]
#[ignore = "needs the lab"]
fn each_sabotage_gets_its_verdict() {
    let Some(mut lab) = Lab::with(&["terraform", "azurerm@2.99.0", "azurerm@3.62.1"]) else { return };
    let azure = Azure::start(&mut lab);
    lab.write("main.tf", [GROUP, STORAGE, REST].concat());
    lab.deploy(&[]);
    lab.write(
        "../rules/azurerm/v3/pack.toml",
        "format = 1\nprovider = \"azurerm\"\naddresses = [\"hashicorp/azurerm\"]\n",
    );
    lab.write("../rules/azurerm/v3/wrong.toml", WRONG_RULE);

    // A wrong inversion, which repair must not paper over.
    let upgrade = lab.tfhop(&["upgrade", "--provider", "azurerm@3.62.1", "--rules", "../rules", "--format", "json"]);
    expect(upgrade, 2, "changed", &["upgrade update azurerm_subnet.main private_endpoint_network_policies_enabled"]);
    lab.replace(
        "main.tf",
        "private_endpoint_network_policies_enabled = true",
        "private_endpoint_network_policies_enabled = false",
    );
    let verify = |options: &[&str]| lab.tfhop(&[&["verify", "--no-cache", "--format", "json"], options].concat());
    expect(verify(&[]), 0, "clean", &[]);

    let correct = lab.files();
    let spoiled = |edits: &[(&str, String)]| {
        edits.iter().for_each(|(file, text)| lab.write(file, text));
        let run = verify(&[]);
        edits.iter().for_each(|(file, _)| lab.write(file, &correct[*file]));
        run
    };
    let (main, steps) = (lab.read("main.tf"), lab.read("tfhop-steps.tf"));

    let unpinned: String = main.split_inclusive('\n').filter(|line| !line.contains("min_tls_version")).collect();
    let run = spoiled(&[("main.tf", unpinned.replace("address_prefixes[0]", "address_prefixes"))]);
    expect(
        run,
        2,
        "changed",
        &["upgrade update azurerm_storage_account.main min_tls_version", "upgrade update output.range"],
    )
    .says("azurerm/v3/azurerm_storage_account.min_tls_version");

    let run = spoiled(&[("tfhop-steps.tf", without_block(&steps, "import {"))]);
    expect(
        run,
        2,
        "changed",
        &["upgrade forget azurerm_app_service_plan.main", "upgrade create azurerm_service_plan.main"],
    )
    .says("The import of azurerm_service_plan.main was written");

    let run = spoiled(&[("tfhop-steps.tf", without_block(&steps, "removed {"))]);
    expect(run, 3, "destructive", &["upgrade delete azurerm_app_service_plan.main"]).says("also deletes it");

    let run = spoiled(&[("main.tf", main.replace("account_tier ", "acount_tier "))]);
    expect(run, 2, "failed", &[]).says("Unsupported argument");

    let mut state: Value = serde_json::from_str(&lab.read("terraform.tfstate")).unwrap();
    state["resources"] = json!([]);
    expect(spoiled(&[("terraform.tfstate", state.to_string())]), 2, "failed", &[]).says("missing or empty");

    patch(&azure, "default", &json!({"tags": {"owner": "portal"}}));
    let drift = ["baseline update azurerm_resource_group.main tags.owner"];
    expect(verify(&[]), 0, "expected", &drift);
    expect(verify(&["--strict"]), 2, "changed", &drift);
    assert_eq!(lab.files(), correct);
}
