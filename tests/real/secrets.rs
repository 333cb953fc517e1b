//! Secrets that Terraform does not mark stay out of what a real plan makes tfhop print. Every one here is made up.

use crate::rehearsal::commit;
use crate::support::{Lab, Run};

const CODE: &str = r#"variable "storage_account_key" { default = "old" }
variable "login" { default = "old" }
variable "size" { default = "small" }
variable "hidden" {
  default   = { password = "Canary-hidden" }
  sensitive = true
}
resource "terraform_data" "key" { input = var.storage_account_key }
resource "terraform_data" "db" { input = { password = var.login } }
resource "terraform_data" "copy" { input = "uses ${var.login}" }
resource "terraform_data" "size" { input = var.size }
resource "terraform_data" "hidden" { input = var.hidden }
"#;

/// Verifies, and looks for a secret in both streams, in each format and in the stored report.
#[track_caller]
fn verify(lab: &Lab, options: &[&str]) -> Run {
    let files = ["html", "json", "md", "sarif"].map(|format| format!("../report.{format}"));
    let reports = files.iter().flat_map(|file| ["--report", file]);
    let run = lab.tfhop(&[&["verify", "-v", "--base=HEAD", "--strict"], options, &Vec::from_iter(reports)].concat());
    for file in files.iter().map(String::as_str).chain([".tfhop/report.json"]) {
        assert!(!lab.read(file).contains("Canary"), "{}", lab.read(file));
    }
    run.never_says("Canary").exits(2)
}

#[test]
#[ignore = "needs the lab"]
fn unmarked_variables_stay_out_of_differences_and_errors() {
    let Some(mut lab) = Lab::with(&["terraform", "git"]) else { return };
    lab.write("main.tf", CODE);
    lab.deploy(&[]);
    commit(&lab, lab.dir());
    lab.set_env("TF_VAR_login", "Canary-login");
    let key = "--var=storage_account_key=Canary-key";
    // The state has the type `string` beside the marked value.
    let run = verify(&lab, &[key, "--var=size=string"]).says("terraform_data.key").says("terraform_data.copy");
    run.says("\"string\"");

    let outputs =
        "output \"a\" { value = tonumber(var.login) }\noutput \"b\" { value = tonumber(var.storage_account_key) }\n";
    lab.write("outputs.tf", format!("{outputs}output \"c\" {{ value = upper([var.size]) }}\n"));
    verify(&lab, &[key]).says("string required");
    lab.write("outputs.tf", outputs);
    lab.try_terraform(&["plan"]).exits(1).says("Canary-login");
    verify(&lab, &[key]).says("cannot convert \"(sensitive)\" to number; given string must be");

    lab.set_env("TF_CLI_ARGS_plan", "-var Canary-nameless");
    lab.write("outputs.tf", "");
    verify(&lab, &[]).says("-var option \"(sensitive)\"");
}
