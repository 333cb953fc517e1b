//! What reports and errors must not show, and what they must still show. Every secret here is made up.

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::acme::root;

const FORMATS: [&str; 5] = ["text", "markdown", "html", "json", "sarif"];

/// Puts each line between edits, so that the diff shows it.
fn near_edits(lines: &str) -> String {
    let edit = |at: usize| format!("resource \"acme_box\" \"b{at}\" {{\n  colour = \"red\"\n}}\n");
    lines.split("\n\n").enumerate().map(|(at, line)| format!("{}{}\n", edit(at), line.trim())).collect::<String>()
        + &edit(999)
}

fn project(code: &str, others: &[(&str, &str)]) -> Sandbox {
    Sandbox::acme(&[&[("versions.tf", &*root("~> 1.2")), ("main.tf", &*near_edits(code))], others].concat())
}

#[test]
fn a_literal_is_masked_whichever_way_it_reaches_a_secret() {
    let module = r#"
variable "admin" { sensitive = true }
variable "login" {}
variable "through" {}
resource "db" "a" { password = var.login }
output "through" { value = var.through }
"#;
    let code = r#"
module "m" {
  source = "./m"
  admin  = "Canary-1"
  login  = "canary"
  through = "Canary-3"
}

resource "db" "output" { password = module.m.through }

locals { a = "Canary-4" }

locals { b = var.env == "shown-1" ? local.a : trimspace("Canary-5") }

resource "db" "local" { password = local.b }

variable "c" { default = "Canary-6" }

resource "db" "default" { env = [{ name = "DB_PASSWORD", value = var.c }] }

resource "db" "branches" { password = "${var.x ? "Canary-7" : "Canary-8"}" }

locals { dbs = { one = { login = "Canary-9", host = "shown-2" } } }

resource "db" "each" {
  for_each = { for name, db in local.dbs : name => db }
  password = each.value.login
}

locals { users = [{ word = "Canary-10", role = "shown-3" }] }

resource "db" "dynamic" {
  dynamic "user" {
    for_each = local.users
    content { password = lookup(user.value, "word", null) }
  }
}

locals { d = "Canary-11" }

locals { host = "shown-4" }

resource "db" "template" { url = "db://me:${local.d}@${local.host}" }

locals { number = 47114711 }

locals { e = sensitive(local.number) }

resource "db" "file" { password = var.from_file }

resource "db" "copies" { motd = "Canary-12 Canary-13" }

resource "db" "json" { password = local.in_json }
"#;
    let sandbox = project(
        code,
        &[
            ("m/main.tf", module),
            ("env/prod.tfvars", "from_file = \"Canary-12\"\n"),
            ("more.tf.json", r#"{"locals": {"in_json": "Canary-13"}}"#),
        ],
    );
    for format in FORMATS {
        let run = sandbox.hop(&["--to", "2", "-n", "--format", format]).exits(0);
        run.never_says("Canary").never_says("canary").never_says("4711");
    }
    let run =
        sandbox.hop(&["--to", "2", "-n"]).says("login = \"(sensitive)\"").says("motd = \"(sensitive) (sensitive)\"");
    (1..=4).fold(run, |run, number| run.says(&format!("shown-{number}")));
}

#[test]
fn the_names_that_go_into_a_secret_stay_readable_elsewhere() {
    let code = r#"
resource "db" "a" { secret = "${var.project}-db" }

resource "db" "b" { name = "shop-prod" }

variable "kind" { type = string }

variable "weak" {
  default   = "string"
  sensitive = true
}
"#;
    let sandbox = project(code, &[("terraform.tfvars", "project = \"shop-prod\"\n")]);
    let run = sandbox.hop(&["--to", "2", "-n", "--var", "weak=string", "--var", "db_password=spelling"]).exits(0);
    run.says("name = \"shop-prod\"").says("type = string").says("default = \"(sensitive)\"");
    let report = sandbox.hop(&["--to", "2", "-n", "--var", "db_password=spelling", "--format", "json"]);
    report.says("The spelling changed.");
}

#[test]
fn what_a_run_is_given_is_masked_where_the_code_has_a_copy() {
    let code = "resource \"db\" \"a\" { motd = \"Canary-4711\" }\n\nresource \"db\" \"b\" { password = var.login }";
    let check = |sandbox: &Sandbox, options: &[&str]| {
        sandbox.hop(&[&["--to", "2", "-n"], options].concat()).says("motd = \"(sensitive)\"").never_says("Canary");
    };
    let sandbox = project(code, &[("../outside.tfvars", "login = \"Canary-4711\"\n")]);
    sandbox.hop(&["--to", "2", "-n", "--var", "region=Canary-4711"]).says("Canary-4711");
    check(&sandbox, &["--var", "storage_account_key=Canary-4711"]);
    check(&sandbox, &["--var", "db={pwd=\"Canary-4711\"}"]);
    check(&sandbox, &["--var-file", "../outside.tfvars"]);
    check(&sandbox, &["--backend-config", "sas_token=Canary-4711"]);
    sandbox.settings("[[root]]\npath = '.'\nvars = { login = 'Canary-4711' }\n");
    check(&sandbox, &[]);
    for (name, value) in [("TF_VAR_login", "Canary-4711"), ("TF_CLI_ARGS_plan", "-var login=Canary-4711")] {
        check(project(code, &[]).set_env(name, value), &[]);
    }
}

#[test]
fn a_mistyped_option_is_not_quoted() {
    let sandbox = project("", &[]);
    let refused = |options: &[&str]| sandbox.hop(&[&["--to", "2"], options].concat()).exits(1).never_says("Canary");
    refused(&["--var", "Canary"]).says("a --var has no `=`; write --var NAME=VALUE");
    refused(&["--var", "Canary/1+a=="]).says("no variable name");
    refused(&["--var", "a=1", "account_key=Canary"]).says("account_key=(sensitive)");
    refused(&[".", "--var", "a=1", "account_key=Canary"]).says("unexpected argument");
    for format in FORMATS {
        sandbox.hop(&["--to", "2", "-n", "--var", "CanaryZm9vYmE=", "--format", format]).exits(0).never_says("Canary");
    }
    sandbox.settings("[[root]]\npath = '.'\nbackend_config = 'access_key=Canary'\n");
    refused(&[]).says("tfhop.toml:4");
    sandbox.settings("[[root]]\npath = '.'\nvars = { pin = 47114711 }\n");
    refused(&[]).says("tfhop.toml:4: invalid type: integer, expected a string").never_says("4711");
    sandbox.settings("[[root]]\npath = '.'\nenv = 'Canary, expected Canary'\n");
    refused(&[]).says("invalid type: string, expected a map");
}

#[test]
fn a_value_that_a_space_cuts_off_its_option_is_not_quoted() {
    let sandbox = project("", &[]);
    for options in [
        "--var password Canary",
        "--var login= Canary",
        "--var=login= Canary",
        "--var password=two Canary",
        "--backend-config access_key Canary",
    ] {
        for start in ["--to 2", "--to 2 ."] {
            let arguments = Vec::from_iter(start.split(' ').chain(options.split(' ')));
            sandbox.hop(&arguments).exits(1).never_says("Canary").says("NAME=VALUE");
        }
    }
    sandbox.hop(&["--to", "2", "--var", "password", "=", "Canary"]).exits(1).never_says("Canary");
    sandbox.hop(&["--to", "2", "--var", "region=eu", "mistyped"]).exits(1).says("mistyped");
    sandbox.hop(&["--to", "2", "-n", "--var", "login=", "."]).exits(0);
}

/// Checks that the diff of `code` shows no canary, and shows `shown-1` up to `shown-{count}`.
fn masks_only_canaries(code: &str, count: usize) {
    let run = project(code, &[]).hop(&["--to", "2", "-n"]).exits(0).says("(sensitive)").never_says("Canary");
    (1..=count).fold(run, |run, number| run.says(&format!("shown-{number}")));
}

#[test]
fn the_default_of_an_optional_attribute_is_masked_by_its_use() {
    let code = r#"
variable "db" { type = object({ login = optional(string, "Canary-1"), host = optional(string, "shown-1") }) }

variable "all" { type = map(object({ a = optional(object({ b = optional(string, "Canary-2") }), { b = "Canary-3" }) })) }

resource "db" "a" { password = var.x ? var.db.login : var.all["one"].a.b }
"#;
    masks_only_canaries(code, 1);
}

#[test]
fn a_key_is_masked_where_it_is_the_secret() {
    let code = r#"
resource "db" "set" {
  for_each = toset(["Canary-1"])
  password = each.key
}

locals { logins = { "Canary-2" = "shown-1", Canary3 = 1 } }

resource "db" "map" {
  for_each = { for login, role in local.logins : login => role }
  password = each.key
}

resource "db" "name" {
  for_each = toset(["shown-2"])
  secret   = "${each.key}-db"
}
"#;
    masks_only_canaries(code, 2);
}

#[test]
fn the_secret_piece_of_a_composed_text_is_masked() {
    let code = r#"
locals { a = format("postgres://%s:%s@%s/x", "shown-1", "Canary-1", "shown-2") }

locals { b = format("100%% Password=%[2]s;Server=%[1]s", "shown-3", "Canary-2") }

locals { c = join("", ["Password=", "Canary-3", ";Server=", "shown-4"]) }

locals { d = ["curl", "-u", "bob:Canary-4", "shown-5"] }

locals { e = ["--password", "Canary-5", "--token-file", "shown-6", "--secret-key", local.f] }

locals { f = "Canary-6" }

locals { g = ["-u", "bob:${local.h}"] }

locals { h = "Canary-7" }

# args = ["--db-password", "Canary-8"]
"#;
    masks_only_canaries(code, 6);
}

#[test]
fn the_password_of_a_database_address_is_masked_whole() {
    let code = r#"
locals { a = "user:Canary-1@tcp(shown-1:3306)/x" }

locals { b = "jdbc:oracle:thin:scott/Canary-2@shown-2:1521" }

locals { c = "postgres://u:Canary@Canary-3@shown-3/x?user=a@b" }

locals { d = "jdbc:oracle:thin:@//shown-4:1521/x" }
"#;
    masks_only_canaries(code, 4);
}

#[test]
fn a_pair_with_prefixed_names_is_masked() {
    let code = r#"
locals { a = { header_name = "Authorization", header_value = "Canary-1", other_value = "shown-1" } }

locals { b = { ParameterValue = "Canary-2", ParameterKey = "password" } }

locals { c = { header_name = "Accept", header_value = "shown-2" } }

locals { d = "Canary-3" }

resource "db" "a" {
  parameter_name  = "password"
  parameter_value = local.d
}
"#;
    masks_only_canaries(code, 2);
}

#[test]
fn a_pat_that_is_a_pattern_is_no_secret() {
    let code = r#"
locals { pat = "*.shown-1" }

locals { name_pat = "^shown-2" }

locals { git = { pat = "Canary-1", password = "*.Canary" } }
"#;
    masks_only_canaries(code, 2);
}

#[test]
fn a_saved_plan_is_masked_by_the_names_and_uses_of_its_values() {
    let code = "provider \"t\" {}\nresource \"t\" \"a\" {\n  password = var.login\n}\n";
    let values = |n: u8| {
        json!({
            "a": format!("Canary-key-{n}"), "b": format!("uses Canary-login-{n}"), "size": format!("shown-{n}"),
            "env": [{"name": "DB_PASSWORD", "value": format!("Canary-pair-{n}")}],
        })
    };
    let update = |before: Value, after: Value| json!({"actions": ["update"], "before": before, "after": after});
    let plan = json!({
        "format_version": "1.2", "planned_values": {},
        "variables": {"storage_account_key": {"value": "Canary-key-2"}, "login": {"value": "Canary-login-2"}},
        "resource_changes": [{"address": "t.a", "change": update(values(1), values(2))}],
        "output_changes": {"db_password": update("Canary-out-1".into(), "Canary-out-2".into())},
    });
    let sandbox = Sandbox::with_files(&[("main.tf", code), ("../plan.json", &plan.to_string())]);
    for format in FORMATS {
        let run = sandbox.tfhop(&["verify", "--plan", "../plan.json", "--format", format]);
        // SARIF has no values.
        run.exits(2).says(if format == "sarif" { "t.a" } else { "shown-2" }).never_says("Canary");
    }
}

#[test]
fn secrets_that_hold_themselves_or_branch_without_end_are_followed_in_time() {
    let link = |n| format!("l{n} = var.c ? local.l{0}.a : local.l{0}.b\n", n + 1);
    let chain = format!("locals {{\n{}l99 = [local.l0.c, local.end]\n}}\n", (0..99).map(link).collect::<String>());
    let code = "locals { end = \"Canary-1\" }\n\nresource \"db\" \"a\" { password = local.l99 }";
    project(code, &[("chain.tf", &chain)]).hop(&["--to", "2", "-n"]).says("end = \"(sensitive)\"");
}

#[test]
fn no_secret_is_written_into_the_steps_or_the_record() {
    let code = "variable \"a_login\" {}\nvariable \"a_pwd\" {}\nvariable \"a_url\" {}\nvariable \"tier\" {}\n\
        resource \"acme_db\" \"a\" {\n  password = var.a_login\n}\n";
    let sandbox = Sandbox::acme(&[("versions.tf", &root("~> 1.2")), ("main.tf", code)]);
    sandbox.write_pack("acme", 2, "2.5.0", "[[rule]]\nresource = 'acme_db'\nretype = 'acme_sql'\nimport_id = 'id'\n");
    let mut settings = String::new();
    for tier in ["one", "two"] {
        let secrets = format!("a_login = 'Canary-{tier}', a_pwd = 'Canary{tier}', a_url = 'a://b:Canary.{tier}@c'");
        settings += &format!("[[root]]\npath = '.'\nvars = {{ {secrets}, tier = '{tier}' }}\n");
        let instance = json!({"attributes": {"id": tier, "account_key": format!("Canary-{tier}-key")}});
        let resource = json!({"mode": "managed", "type": "acme_db", "name": "a", "instances": [instance]});
        let state = json!({"version": 4, "serial": 1, "lineage": tier, "resources": [resource]});
        sandbox.write(&format!("../{tier}.json"), state.to_string());
    }
    sandbox.settings(&settings);
    sandbox.hop(&["--to", "2", "--state", "../one.json", "--state", "../two.json"]).never_says("Canary");
    let (steps, record) = (sandbox.read("tfhop-steps.tf"), sandbox.read("tfhop-upgrade.json"));
    assert!(steps.contains("var.tier") && !format!("{steps}{record}").contains("Canary"), "{steps}{record}");
    let record: Value = serde_json::from_str(&record).unwrap();
    assert_eq!(record["states"][0]["edits"][0]["without"], json!(["account_key"]));
}

#[cfg(unix)]
#[test]
fn what_verify_is_given_is_masked_in_the_line_of_an_open_item() {
    use std::os::unix::fs::PermissionsExt;
    let tape = "resource \"acme_tape\" \"t\" { motd = \"Canary-4711\" }\n";
    let mut sandbox = Sandbox::acme(&[("main.tf", &root("~> 1.2")), ("tape.tf", tape)]);
    sandbox.hop(&["--to", "2"]).exits(2);
    std::fs::remove_dir_all(sandbox.path(".tfhop")).unwrap();
    let program = sandbox.outside("terraform");
    std::fs::write(&program, "#!/bin/sh\n[ \"$1\" = version ] && echo Terraform v1.9.0\n").unwrap();
    std::fs::set_permissions(&program, std::fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.set_env("TFHOP_TERRAFORM", program);
    let run = sandbox.tfhop(&["verify", "--var", "password=Canary-4711", "--format", "json"]);
    run.says(r#"motd = \"(sensitive)\""#).never_says("Canary");
}
