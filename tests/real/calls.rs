//! Modules with no pack, or with one of their own, from a registry on loopback and from git.

use serde_json::{Value, json};

use crate::support::acme::{requires, root};
use crate::support::server::Server;
use crate::support::{Lab, Run, actions};

const APP: &str = "team/app/any";

const V1: &str = r#"
variable "name" {}
variable "size" { default = "small" }
variable "disk" { default = {} }

resource "terraform_data" "server" {
  input            = { size = var.size, disk = try(var.disk.gb, 8), tier = "basic", role = "old" }
  triggers_replace = var.name
}

resource "terraform_data" "log" {
  count = 1
  input = "${var.name}-log"
}

output "size" { value = var.size }
"#;

/// It changes a default, makes a constant an input, adds a resource, and gives another a new address.
const V2: &str = r#"
variable "name" {}
variable "size" { default = "large" }
variable "tier" { default = "premium" }
variable "server_role" { default = null }
variable "create_alarm" { default = true }
variable "disk" {
  type    = object({ gb = optional(number, 8) })
  default = {}
}

locals {
  tier = var.tier
}

resource "terraform_data" "server" {
  input            = { size = var.size, disk = var.disk.gb, tier = local.tier, role = coalesce(var.server_role, "new") }
  triggers_replace = var.name
}

resource "terraform_data" "logs" {
  for_each = toset(["main"])
  input    = "${var.name}-log"
}

resource "null_resource" "alarm" {
  count = var.create_alarm ? 1 : 0
}

output "size" { value = var.size }
"#;

/// Serves releases of [`APP`] to Terraform and OpenTofu. Each is the text of its `main.tf`.
fn serve(lab: &Lab, releases: &[(&str, &str)]) {
    let server = Server::start();
    for (version, code) in releases {
        lab.write(&format!("../{version}/main.tf"), code);
        let location = format!("204 No Content\r\nX-Terraform-Get: file://{}", lab.outside(version).display());
        server.answer(&format!("/{APP}/{version}/download"), &location, "");
    }
    let versions = Vec::from_iter(releases.iter().map(|(version, _)| json!({ "version": version })));
    server.answer(&format!("/{APP}/versions"), "200 OK", json!({"modules": [{"versions": versions}]}).to_string());
    let host =
        |name| format!("host \"{name}\" {{\n  services = {{ \"modules.v1\" = \"http://{}/\" }}\n}}\n", server.host);
    lab.write(
        "../terraformrc",
        lab.read("../terraformrc") + &host("registry.terraform.io") + &host("registry.opentofu.org"),
    );
}

fn call(version: &str, more: &str) -> String {
    format!("module \"app\" {{\n  source  = \"{APP}\"\n  version = \"{version}\"\n  name    = \"shop\"\n{more}}}\n")
}

fn upgrade(lab: &Lab, args: &[&str]) -> Run {
    lab.tfhop(&[&["upgrade", "--terraform", &lab.binary], args].concat())
}

fn open_differences(run: &Run) -> Vec<Value> {
    let all = run.json()["verification"]["roots"][0]["differences"].as_array().cloned().unwrap();
    all.into_iter().filter(|difference| difference["attribution"] == "upgrade").collect()
}

#[test]
#[ignore = "needs the lab"]
fn a_module_with_no_pack_keeps_its_infrastructure() {
    for binary in ["terraform", "tofu"] {
        let Some(lab) = Lab::with(&[binary, "null@3.2.4"]) else { return };
        serve(&lab, &[("1.0.0", V1), ("2.0.0", V2), ("2.1.0", V2), ("3.0.0", V2)]);
        lab.write("main.tf", "module \"site\" {\n  source   = \"./site\"\n  for_each = toset([\"a\"])\n}\n");
        lab.write("site/main.tf", call("~> 1.0", "  disk    = { gb = 20 }\n"));
        lab.deploy(&[]);
        let (state, goal) = (lab.read("terraform.tfstate"), format!("{APP}@2"));

        upgrade(&lab, &["--module", &goal]).exits(0).says("team/app/any 1.0.0 → 2.1.0").never_says("is new in");
        let code = lab.read("site/main.tf").split_whitespace().collect::<Vec<_>>().join(" ");
        for written in [
            "version = \"~> 2.1\"",
            "size = \"small\"",
            "tier = \"basic\"",
            "server_role = \"old\"",
            "create_alarm = false",
        ] {
            assert!(code.contains(written), "{binary}: {written} is not in {code}");
        }
        let files = lab.files();
        upgrade(&lab, &["--module", &goal]).exits(0);
        lab.tfhop(&["verify", "--terraform", binary]).exits(0).says("1.0.0 → 2.1.0");
        assert_eq!((lab.files(), lab.read("terraform.tfstate")), (files, state));

        lab.terraform(&["init"]);
        assert_eq!(actions(&lab.plan(&[])), [r#"move module.site["a"].module.app.terraform_data.logs["main"]"#]);
    }
}

#[test]
#[ignore = "needs the lab"]
fn what_cannot_be_kept_is_tied_to_the_call_and_its_input() {
    let Some(lab) = Lab::with(&["terraform"]) else { return };
    let renamed = V1.replace("triggers_replace = var.name", "triggers_replace = upper(var.name)");
    let typed = "variable \"disk\" {\n  type    = object({ size = optional(number, 8) })\n  default = {}\n}";
    let renamed = renamed.replace("variable \"disk\" { default = {} }", typed).replace("disk.gb", "disk.size");
    serve(&lab, &[("1.0.0", V1), ("2.0.0", &renamed)]);
    lab.write("main.tf", call("1.0.0", "  disk    = { gb = 20 }\n"));
    lab.deploy(&[]);
    // A pipeline starts with nothing downloaded.
    std::fs::remove_dir_all(lab.path(".terraform")).unwrap();

    let run =
        upgrade(&lab, &["--module", &format!("{APP}@2"), "--format", "json"]).exits(3).never_says(".terraform/modules");
    let places = open_differences(&run)
        .into_iter()
        .map(|one| json!([one["path"], one["call"], one["file"], one["line"], one["inputs"][0]]));
    let places = Vec::from_iter(places);
    assert!(places.contains(&json!(["triggers_replace", "module.app", "main.tf", 4, "name"])), "{places:?}");
    assert!(places.contains(&json!(["input.disk", "module.app", "main.tf", 5, "disk"])), "{places:?}");
    let findings = run.json()["findings"].as_array().cloned().unwrap();
    assert!(findings.iter().any(|one| one["kind"] == "manual" && one["path"] == "disk.gb"), "{findings:?}");
}

#[test]
#[ignore = "needs the lab"]
fn an_input_that_does_harm_is_taken_back() {
    let Some(lab) = Lab::with(&["terraform", "null@3.2.4"]) else { return };
    let gated = V1.replace("count = 1", "count = var.extras ? 1 : 0")
        + "variable \"extras\" { default = true }\nresource \"null_resource\" \"alarm\" {\n  count = var.extras ? 1 : 0\n}\n";
    serve(&lab, &[("1.0.0", V1), ("2.0.0", &gated)]);
    lab.write("main.tf", call("1.0.0", ""));
    lab.deploy(&[]);
    upgrade(&lab, &["--module", &format!("{APP}@2")]).exits(2).says("It depends on extras of module.app");
    assert_eq!(lab.read("main.tf"), call("2.0.0", ""));
}

#[test]
#[ignore = "needs the lab"]
fn a_bump_that_was_already_made_keeps_its_baseline() {
    let Some(lab) = Lab::with(&["terraform"]) else { return };
    serve(&lab, &[("1.0.0", V1), ("2.0.0", &V1.replace("small", "large").replace("basic", "premium"))]);
    lab.write("main.tf", call("1.0.0", ""));
    lab.write(".gitignore", ".terraform\n*.tfstate\n");
    lab.deploy(&[]);
    lab.commit();
    lab.replace("main.tf", "1.0.0", "2.0.0");
    lab.commit();
    lab.terraform(&["init"]);

    upgrade(&lab, &["--module", &format!("{APP}@2")]).exits(1).says("run again with `--base`");
    let run = upgrade(&lab, &["--base", "HEAD~1", "--format", "json"]).exits(2);
    assert!(open_differences(&run).iter().any(|one| one["path"] == "input.tier"), "{}", run.stdout);
    assert!(lab.read("main.tf").contains("\"small\""));
}

#[test]
#[ignore = "needs the lab"]
fn the_baseline_stays_on_the_old_release_where_the_old_constraint_allows_the_new() {
    for binary in ["terraform", "tofu"] {
        let Some(lab) = Lab::with(&[binary]) else { return };
        serve(&lab, &[("1.0.0", V1), ("1.1.0", &V1.replace("basic", "premium"))]);
        lab.write("main.tf", call("1.0.0", ""));
        lab.deploy(&[]);
        lab.replace("main.tf", "1.0.0", "~> 1.0");
        upgrade(&lab, &["--module", &format!("{APP}@1.1.0")]).exits(2).says("premium");
        lab.terraform(&["init"]);
        let run = lab.tfhop(&["verify", "--terraform", binary, "--format", "json"]).exits(2);
        assert!(run.json()["verification"]["roots"][0]["baseline"] == true && !open_differences(&run).is_empty());
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_git_source_moves_by_tag_or_commit_with_the_pack_that_it_ships() {
    let Some(lab) = Lab::with(&["terraform"]) else { return };
    let git = |args: &str| {
        let mut command = lab.command("git");
        command.args(["-C", "../app", "-c", "user.name=test", "-c", "user.email=test@localhost"]).args(args.split(' '));
        Run::of(&mut command).exits(0).stdout.trim().to_owned()
    };
    let release = |tag: &str| {
        for args in ["init -q", "add -A", "commit -qm release", &format!("tag -am release {tag}")] {
            git(args);
        }
        git("rev-parse HEAD")
    };
    lab.write("../app/server/main.tf", V1);
    let old = release("v1.0.0");
    lab.write("../app/server/main.tf", V1.replace("var.name", "var.title").replace("\"name\"", "\"title\""));
    lab.write("../app/tfhop/v2/pack.toml", "format = 1\nmodule = \"team/app/any\"\n");
    lab.write("../app/tfhop/v2/rules.toml", "[[rule]]\nmodule = \"server\"\nmove = \"name\"\nto = \"title\"\n");
    let new = release("v2.0.0");

    let url = format!("git::file://{}", lab.outside("app").display());
    let calls = |input: &str, references: [&str; 2]| {
        let call = |(name, reference)| {
            format!(
                "module \"{name}\" {{\n  source = \"{url}//server?ref={reference}\"\n\n  {input} = \"{name}\"\n}}\n"
            )
        };
        String::from_iter(["a", "b"].into_iter().zip(references).map(call))
    };
    lab.write("main.tf", calls("name", ["v1.0.0", &old]));
    lab.deploy(&[]);
    upgrade(&lab, &["--module", &format!("{url}@2"), "--no-module-rules", "--dry-run"])
        .exits(2)
        .says("`name` does not exist");
    upgrade(&lab, &["--module", &format!("{url}@2")]).exits(0).says("Verified");
    assert_eq!(lab.read("main.tf"), calls("title", ["v2.0.0", &new]));
}

#[test]
#[ignore = "needs the lab"]
fn a_release_is_chosen_by_its_code_where_its_constraint_says_nothing() {
    let Some(lab) = Lab::with(&["terraform", "helm@2.17.0", "helm@3.1.2"]) else { return };
    let chart = |floor, setting| {
        let release =
            format!("resource \"helm_release\" \"a\" {{\n  name  = var.name\n  chart = \"a\"\n  {setting}\n}}\n");
        requires(floor).replace("acme", "helm") + "variable \"name\" {}\n" + &release
    };
    let (block, list) = ("set {\n    name  = \"a\"\n    value = 1\n  }", "set = [{ name = \"a\", value = 1 }]");
    let (old, new, ahead) = (chart(">= 2.0", block), chart(">= 3.0", list), chart(">= 3.9", list));
    serve(
        &lab,
        &[("1.0.0", &old), ("2.0.0", &old), ("3.0.0", &new), ("3.1.0", &new), ("3.2.0", &ahead), ("4.0.0", &new)],
    );
    lab.write("main.tf", root("~> 2.17").replace("acme", "helm") + &call("1.0.0", ""));

    lab.tfhop(&["status"]).exits(0).says("app team/app/any 1.0.0 3.1.0 4.0.0");
    let run = upgrade(&lab, &["--provider", "helm@3.1.2", "--validate-only"]).exits(0);
    run.says(
        "1.0.0 has code that helm 3 does not accept: set of helm_release.a in its main.tf, so its calls move to 3.1.0",
    );
}

#[test]
#[ignore = "needs the lab"]
fn a_release_that_cannot_be_had_writes_nothing() {
    let Some(lab) = Lab::with(&["terraform"]) else { return };
    serve(&lab, &[("1.0.0", V1), ("2.0.0", V2)]);
    std::fs::remove_dir_all(lab.outside("2.0.0")).unwrap();
    lab.write("main.tf", call("1.0.0", "") + &call("1.0.0", "").replace("app", "gone"));
    let files = lab.files();
    for (goal, why) in [
        ("team/app/any@2", "team/app/any 2.0.0 cannot be downloaded"),
        ("team/app/any@1.5.0", "has no release 1.5.0 help: The newest releases of its majors are 1.0.0, 2.0.0"),
        ("team/gone/any@2", "there is no module team/gone/any"),
    ] {
        upgrade(&lab, &["--module", goal]).exits(1).says(why);
        assert_eq!(lab.files(), files);
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_bump_that_was_never_installed_is_not_taken_for_drift() {
    let Some(lab) = Lab::with(&["terraform"]) else { return };
    let later = V1.replace("basic", "premium");
    serve(&lab, &[("1.0.0", V1), ("2.0.0", &later), ("2.1.0", &later)]);
    lab.write("main.tf", call("1.0.0", ""));
    lab.deploy(&[]);
    lab.replace("main.tf", "1.0.0", "2.0.0");
    upgrade(&lab, &["--module", &format!("{APP}@2")]).exits(2).says("its download is still of 1.0.0");
    lab.tfhop(&["verify"]).exits(2).says("its download is still of 1.0.0");
}

#[test]
#[ignore = "needs the lab"]
fn the_comparison_minds_secrets_nulls_and_local_modules() {
    let Some(lab) = Lab::with(&["terraform"]) else { return };
    let old = r#"
variable "name" { sensitive = true }
variable "seed" {
  default   = "made-up-1"
  sensitive = true
}
variable "engine" {
  default  = "pg-1"
  nullable = false
}
variable "days" { default = null }
variable "zones" { default = null }
variable "disk" { type = object({ gb = optional(number) }) }
module "store" { source = "./store" }
output "key" {
  value     = "a"
  sensitive = true
}
"#;
    let new = old
        .replace("{ sensitive = true }", "{}")
        .replace("\"a\"\n  sensitive = true", "\"a\"")
        .replace("-1", "-2")
        .replace("\"days\" { default = null", "\"days\" { default = 0")
        .replace("\"zones\" { default = null", "\"zones\" { default = []")
        .replace("(number)", "(number, 0)");
    serve(&lab, &[("1.0.0", old), ("2.0.0", &new)]);
    lab.write("../1.0.0/store/main.tf", "resource \"terraform_data\" \"bucket\" {}\n");
    lab.write("../2.0.0/store/main.tf.json", r#"{"resource": {"terraform_data": {"this": {}}}}"#);
    let rest = "variable \"engine\" { default = null }\nlocals {\n  key = module.app.key\n}\n";
    lab.write("main.tf", call("1.0.0", "  engine  = var.engine\n  disk    = {}\n") + rest);

    let run = upgrade(&lab, &["--module", &format!("{APP}@2"), "--validate-only", "--format", "json"]);
    let findings = run.exits(2).never_says("made-up").json()["findings"].as_array().cloned().unwrap();
    for (kind, risk, text) in [
        ("review", "exposure", "`name` is no longer sensitive"),
        ("review", "exposure", "`key` is no longer sensitive"),
        ("manual", "behaviour", "The default of `seed` changes"),
        ("review", "behaviour", "`zones` changes from null to []"),
        ("review", "behaviour", "`gb` changes from null to 0"),
        ("review", "behaviour", "`module.store.terraform_data.bucket` is gone"),
    ] {
        let is_it =
            |one: &Value| one["kind"] == kind && one["risk"] == risk && one["message"].as_str().unwrap().contains(text);
        assert!(findings.iter().any(is_it), "{text} is not in {findings:#?}");
    }
    let code = lab.read("main.tf").split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        code.contains("coalesce(var.engine, \"pg-1\")") && code.contains("days = null") && !code.contains("seed"),
        "{code}"
    );
}

#[test]
#[ignore = "needs the lab"]
fn a_move_to_other_keys_must_suit_every_workspace() {
    let Some(lab) = Lab::with(&["terraform"]) else { return };
    let release = |instances, input| {
        format!(
            "variable \"name\" {{}}\nvariable \"all\" {{}}\nresource \"terraform_data\" \"db\" {{\n  {instances}\n  input = {input}\n}}\n"
        )
    };
    let (old, new) = (release("count = 2", "var.all[count.index]"), release("for_each = toset(var.all)", "each.key"));
    serve(&lab, &[("1.0.0", &old), ("2.0.0", &new)]);
    let all = "  all     = terraform.workspace == \"prod\" ? [\"users\", \"orders\"] : [\"orders\", \"users\"]\n";
    lab.write("main.tf", call("1.0.0", all));
    lab.deploy(&[]);
    for args in [&["workspace", "new", "prod"][..], &["apply", "-auto-approve"], &["workspace", "select", "default"]] {
        lab.terraform(args);
    }
    let (goal, both) = (format!("{APP}@2"), ["--workspace", "default", "--workspace", "prod"]);
    for (more, why) in
        [(&[][..], "shares this code and was not planned"), (&both[..], "has another object at this address")]
    {
        upgrade(&lab, &[&["--module", &goal, "--dry-run", "--full"], more].concat())
            .exits(3)
            .says(why)
            .never_says("moved {");
    }
}
