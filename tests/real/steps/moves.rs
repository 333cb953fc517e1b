//! `tfhop moves` after refactorings by hand.

use super::*;
use crate::support::{Azure, Moto};

const PETS: &str = r#"locals {
  names = ["a", "b", "c"]
}

resource "random_pet" "db" {
  count  = length(local.names)
  prefix = local.names[count.index]
}

resource "random_id" "user" {
  count       = length(local.names)
  byte_length = 4
  keepers     = { db = random_pet.db[count.index].id }
}
"#;

#[test]
#[ignore = "needs the lab"]
fn a_rename_takes_one_block_and_twins_are_not_guessed() {
    let twins = "resource \"random_password\" \"twin\" {\n  count  = 2\n  length = 12\n}\n";
    let Some(lab) = lab("terraform", DEPRECATED, &format!("{PETS}{twins}")) else { return };
    lab.deploy(&[]);
    lab.write(
        "main.tf",
        lab.read("main.tf").replace("\"db\"", "\"base\"").replace(".db[", ".base[").replace("twin", "pair"),
    );
    let stored = lab.read("terraform.tfstate");
    let run = tfhop(&lab, &["moves"]).exits(3);
    let secret = state(&lab)["resources"][1]["instances"][0]["attributes"]["result"].as_str().unwrap().to_owned();
    run.says("random_password.pair[0] (no known value differs) or random_password.pair[1]").never_says(&secret);
    assert!(lab.read("tfhop-steps.tf").ends_with("\n\nmoved {\n  from = random_pet.db\n  to   = random_pet.base\n}\n"));
    assert_eq!(lab.read("tfhop-steps.tf").matches("moved {").count(), 1);
    assert_eq!(lab.read("terraform.tfstate"), stored);

    lab.write("by-hand.tf", "moved {\n  from = random_password.twin\n  to   = random_password.pair\n}\n");
    tfhop(&lab, &["moves"]).exits(0);
    assert_eq!(verbs(&lab.plan(&[])), ["move"; 5]);
    tfhop(&lab, &["clean"]).exits(2).says("random_pet.db");
    lab.deploy(&[]);
    tfhop(&lab, &["clean"]).exits(0);
    assert!(!lab.exists("tfhop-steps.tf") && lab.exists("by-hand.tf"));
}

#[test]
#[ignore = "needs the lab"]
fn a_shifted_list_gets_commands_and_loses_only_what_left_it() {
    let Some(lab) = lab("tofu", DEPRECATED, PETS) else { return };
    lab.deploy(&[]);
    let run_script = || Run::of(&mut lab.command(lab.path("tfhop-moves.sh")));

    lab.replace("main.tf", r#"["a", "b", "c"]"#, r#"["c", "a", "b"]"#);
    tfhop(&lab, &["moves"]).exits(0).says("Verified");
    run_script().exits(0);
    lab.terraform(&["plan", "-detailed-exitcode"]);
    run_script().exits(1).says("The state has changed");

    lab.replace("main.tf", r#"["c", "a", "b"]"#, r#"["a", "b"]"#);
    tfhop(&lab, &["moves"]).exits(3);
    run_script().exits(0);
    let plan = lab.plan(&[]);
    assert_eq!(verbs(&plan), ["delete", "delete"]);
    let changes = plan["resource_changes"].as_array().unwrap();
    assert!(changes.iter().any(|r| r["change"]["after"].is_null() && r["change"]["before"]["prefix"] == "c"));
}

#[test]
#[ignore = "needs the lab"]
fn sql_databases_are_split_into_one_module_call_each() {
    let Some(mut lab) = Lab::with(&["terraform", "python3", "openssl", "azurerm@2.99.0"]) else { return };
    let _azure = Azure::start(&mut lab);
    lab.copy_in("fixtures/moves/sql/before", ".");
    lab.deploy(&[]);
    lab.copy_in("fixtures/moves/sql/after", ".");
    let report = lab.tfhop(&["moves", "--format", "json"]).exits(0).json();
    assert_eq!(report["verification"]["verdict"], "clean");
    let moves: Vec<_> = report["steps"]
        .as_array()
        .unwrap()
        .iter()
        .map(|s| format!("{} {}", s["from"], s["to"]).replace('"', ""))
        .collect();
    let expected = [
        "azurerm_mssql_database.db[0] module.orders.azurerm_mssql_database.this",
        "azurerm_mssql_database.db[1] module.billing.azurerm_mssql_database.this",
        "azurerm_mssql_database_extended_auditing_policy.db[0] module.orders.azurerm_mssql_database_extended_auditing_policy.this",
        "azurerm_mssql_database_extended_auditing_policy.db[1] module.billing.azurerm_mssql_database_extended_auditing_policy.this",
    ];
    assert_eq!(moves, expected);
    lab.terraform(&["init"]);
    assert_eq!(verbs(&lab.plan(&[])), ["move"; 4]);
}

#[test]
#[ignore = "needs the lab"]
fn an_ecr_repository_moves_into_for_each() {
    let Some(mut lab) = Lab::with(&["terraform", "moto_server", "aws@3.74.1"]) else { return };
    let moto = Moto::start(&mut lab);
    lab.set_env("TF_VAR_endpoint", &moto.url);
    lab.copy_in("fixtures/moves/ecr/before", ".");
    lab.deploy(&[]);
    lab.copy_in("fixtures/moves/ecr/after", ".");
    // The second repository is new, so the plan is not empty.
    lab.tfhop(&["moves"]).exits(2);
    assert_eq!(
        actions(&lab.plan(&[])),
        ["create aws_ecr_repository.this[\"web\"]", "move aws_ecr_repository.this[\"api\"]"]
    );
}
