//! Resources that are dissolved into several or folded into another, and so are forgotten.

use super::*;
use crate::support::Moto;

/// `random_uuid` cannot import `keepers`, so the part leaves them out.
const PART: &str = "[[rule.part]]\nfrom = \"keepers\"\nto = \"random_uuid\"\nfields = {}\nimport_id = \"id\"";

const KEPT: &str = r#"resource "random_uuid4" "db" {
  for_each = toset(["a", "b"])
  keepers  = { name = each.key }
}
"#;

const HOSTED: &str = r#"resource "random_shuffle" "order" {
  input = ["a", "b"]
}

resource "random_uuid4" "db" {
  keepers = random_shuffle.order.keepers
}
"#;

const ROLE: &str = r#"variable "stage" {
  default = "live"
}

resource "aws_iam_policy" "read" {
  name   = "read"
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:Get*", Resource = "*" }] })
}

resource "aws_iam_role" "job" {
  for_each = toset(["import", "export"])

  name = each.key
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "lambda.amazonaws.com" } }]
  })
  managed_policy_arns = [aws_iam_policy.read.arn]

  inline_policy {
    name   = "${var.stage}-results"
    policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:Put*", Resource = "*" }] })
  }
}
"#;

fn deployed(rule: &str, code: &str) -> Option<Lab> {
    let lab = lab("terraform", DEPRECATED, code)?;
    write_rule(&lab, &format!("resource = \"random_uuid4\"\n{rule}"));
    lab.deploy(&[]);
    Some(lab)
}

#[test]
#[ignore = "needs the lab"]
fn a_dissolved_resource_is_forgotten_by_a_block_and_its_parts_are_imported() {
    let Some(lab) = deployed(&format!("dissolve = true\n{DEPRECATED}\n{PART}"), KEPT) else { return };
    let before = state(&lab);
    upgrade(&lab, &[]).exits(0).says("Verified");
    let written = lab.files();
    upgrade(&lab, &["--no-verify"]).exits(0);
    assert_eq!(lab.files(), written);

    lab.terraform(&["init"]);
    assert_eq!(verbs(&lab.plan(&[])), ["forget", "forget", "import", "import"]);
    applies_without_loss(&lab, &before, &[]);
    tfhop(&lab, &["clean"]).exits(0);
    assert!(!lab.exists("tfhop-steps.tf"));
}

#[test]
#[ignore = "needs the lab"]
fn a_dissolved_type_that_the_provider_dropped_is_forgotten_by_a_state_edit() {
    let Some(lab) = deployed(&format!("dissolve = true\n{DROPPED}\n{PART}"), KEPT) else { return };
    let before = state(&lab);
    upgrade(&lab, &[]).says("Verified").says("A state edit is pending");
    tfhop(&lab, &["state", "apply", "--yes"]).exits(0);
    lab.terraform(&["init"]);
    assert_eq!(verbs(&lab.plan(&[])), ["import", "import"]);
    applies_without_loss(&lab, &before, &[]);
}

#[test]
#[ignore = "needs the lab"]
fn a_folded_resource_is_forgotten_and_what_that_does_to_its_host_is_judged() {
    let rule = |value: &str| {
        format!(
            "fold = \"random_shuffle\"\nby = {{ keepers = \"keepers\" }}\nto = \"input\"\nvalue = '{value}'\n{DEPRECATED}"
        )
    };
    let Some(lab) = deployed(&rule("[\"c\"]"), HOSTED) else { return };
    upgrade(&lab, &["--dry-run"]).exits(3).says("random_shuffle.order");

    write_rule(&lab, &format!("resource = \"random_uuid4\"\n{}", rule("[]")));
    upgrade(&lab, &[]).exits(0).says("Verified");
    lab.terraform(&["init"]);
    assert_eq!(actions(&lab.plan(&[])), ["forget random_uuid4.db"]);
}

#[test]
#[ignore = "needs the lab"]
fn the_policies_of_a_role_become_resources_by_imports_alone() {
    let Some(mut lab) = Lab::with(&["terraform", "moto_server", "aws@4.67.0", "aws@5.100.0"]) else { return };
    let moto = Moto::start(&mut lab);
    lab.set_env("TF_VAR_endpoint", &moto.url);
    lab.copy_in("fixtures/moves/ecr/before", ".");
    lab.replace("provider.tf", "3.74.1", "4.67.0");
    lab.replace("provider.tf", "ecr =", "iam =");
    lab.write("main.tf", ROLE);
    lab.deploy(&[]);

    lab.tfhop(&["upgrade", "--provider", "aws", "--to", "5.100.0"]).exits(0).says("Verified");
    let steps = lab.read("tfhop-steps.tf");
    assert_eq!(steps.matches("import {").count(), 8, "{steps}");
    assert!(steps.contains("\"export:live-results\""), "{steps}");
}
