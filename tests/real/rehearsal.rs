//! The rehearsal sees what the user's own plan would see, and leaves no trace.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Lab, Moto, Run};

pub fn commit(lab: &Lab, dir: &Path) {
    fs::write(dir.join(".gitignore"), ".terraform\n*.tfstate*\n").unwrap();
    for arguments in [&["init", "-q"][..], &["add", "-A"], &["commit", "-qm", "Old code"]] {
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
        Run::of(lab.command("git").current_dir(dir).args(identity).args(arguments)).exits(0);
    }
}

/// The verdict, and each difference as `attribution action address path`.
#[track_caller]
pub fn judged(run: &Run) -> (String, Vec<String>) {
    let verification = &run.json()["verification"];
    let roots = verification["roots"].as_array().unwrap();
    let spell = |difference: &Value| {
        let parts = ["attribution", "action", "address", "path"].map(|key| difference[key].as_str());
        parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
    let differences = roots.iter().flat_map(|root| root["differences"].as_array().unwrap()).map(spell);
    (verification["verdict"].as_str().unwrap().to_owned(), differences.collect())
}

pub fn verify(lab: &Lab, options: &[&str]) -> Run {
    lab.tfhop(&[&["verify", "--format", "json", "--terraform", &lab.binary], options].concat())
}

fn awkward_project(binary: &str) {
    let Some(mut lab) = Lab::with(&[binary, "git", "archive@2.8.0"]) else { return };
    lab.write("shared/motd.txt", "hello");
    lab.write(
        "modules/é m/main.tf",
        r#"resource "terraform_data" "paths" {
  triggers_replace = [path.module, path.root, path.cwd, abspath(path.module), file("${path.module}/../../shared/motd.txt")]
}
data "archive_file" "zip" {
  type        = "zip"
  source_dir  = "${path.module}/../../shared"
  output_path = "${path.module}/../../build/out.zip"
}
"#,
    );
    lab.write(
        "envs/app/main.tf",
        r#"variable "size" {}
module "m" {
  source = "../../modules/é m"
}
resource "terraform_data" "a" {
  input = "${terraform.workspace}-${var.size}"
}
resource "terraform_data" "b" {
  input = 1
}
"#,
    );
    lab.write("envs/app/zzzz_override.tf", "terraform {\n  backend \"local\" {}\n}\n");
    lab.write("envs/app/blue.tfvars", "\u{feff}size = 2\r\n");
    let terraform = |lab: &Lab, arguments: &[&str]| {
        Run::of(lab.command(binary).current_dir(lab.path("envs/app")).args(arguments)).exits(0);
    };
    terraform(&lab, &["init", "-backend-config=workspace_dir=../../states"]);
    terraform(&lab, &["workspace", "new", "blue"]);
    terraform(&lab, &["apply", "-auto-approve", "-var-file=blue.tfvars"]);
    commit(&lab, lab.dir());
    fs::remove_file(lab.path("build/out.zip")).unwrap();
    let temp = lab.outside("temp");
    fs::create_dir(&temp).unwrap();
    lab.set_env("TMPDIR", &temp).set_env("TF_CLI_ARGS_init", "-backend-config=workspace_dir=../../states");
    lab.set_env("TF_CLI_ARGS_plan", "-var-file=blue.tfvars -target=terraform_data.a -refresh=false");
    let unversioned =
        |lab: &Lab| lab.files().into_iter().filter(|(name, _)| !name.starts_with(".git/")).collect::<Vec<_>>();
    let before = unversioned(&lab);

    assert_eq!(judged(&verify(&lab, &["--base", "HEAD"]).exits(0)), ("clean".to_owned(), Vec::new()));
    assert_eq!(unversioned(&lab), before);
    assert_eq!(fs::read_dir(&temp).unwrap().count(), 0);

    lab.replace("envs/app/main.tf", "input = 1", "input = 2");
    let run = verify(&lab, &["envs/app", "--base", "HEAD"]).exits(2);
    assert!(judged(&run).1.contains(&"upgrade update terraform_data.b input".to_owned()), "{}", run.stdout);
    verify(&lab, &["--workspace", "default"]).exits(2).says("These workspaces hold some: blue");
    verify(&lab, &["--workspace", "bleu"]).exits(2).says("workspace `bleu` does not exist");
}

#[test]
#[ignore = "needs the lab"]
fn paths_workspaces_overrides_and_inherited_arguments() {
    awkward_project("terraform");
}

#[test]
#[ignore = "needs the lab"]
fn the_same_under_opentofu() {
    awkward_project("tofu");
}

#[test]
#[ignore = "needs the lab"]
fn a_remote_state_is_only_read_and_a_wrong_key_fails() {
    let Some(mut lab) = Lab::with(&["terraform", "git", "moto_server", "null@3.2.4"]) else { return };
    let moto = Moto::start(&mut lab);
    lab.write("backend.tf", moto.backend());
    lab.write("main.tf", "resource \"null_resource\" \"a\" {}\n");
    lab.deploy(&[]);
    commit(&lab, lab.dir());
    fs::remove_dir_all(lab.path(".terraform")).unwrap();
    // Any attempt to take the state lock would now fail.
    moto.s3("PUT", "/state/main.tfstate.tflock", "{\"ID\":\"other\"}");
    let bucket = || moto.s3("GET", "/state?list-type=2", "").1;
    let before = bucket();

    assert_eq!(judged(&verify(&lab, &["--base", "HEAD"]).exits(0)).0, "clean");
    let run = verify(&lab, &["--backend-config", "key=mian.tfstate"]).exits(2).says("missing or empty");
    assert_eq!(judged(&run).0, "failed");
    verify(&lab, &["--workspace", "absent"]).exits(2).says("does not exist");
    assert_eq!(bucket(), before);
    assert!(!lab.exists(".terraform"));
}

#[test]
#[ignore = "needs the lab"]
fn secrets_and_their_copies_stay_out_of_every_output() {
    let Some(lab) = Lab::with(&["terraform", "git"]) else { return };
    let code = r#"variable "pass" {
  sensitive = true
}
resource "terraform_data" "a" {
  input = var.pass
}
resource "terraform_data" "copy" {
  for_each = toset([nonsensitive(var.pass)])
  input    = "db://${each.key}@host"
}
output "copy" {
  value = nonsensitive(var.pass)
}
"#;
    lab.write("main.tf", code);
    lab.deploy(&["-var=pass=old-Canary"]);
    commit(&lab, lab.dir());
    let check = |code: i32| {
        let reports = ["html", "json", "md", "sarif"].map(|format| format!("--report=../report.{format}"));
        let arguments = ["verify", "-v", "--base=HEAD", "--var=pass=new-Canary"].into_iter();
        let arguments: Vec<_> = arguments.chain(reports.iter().map(String::as_str)).collect();
        let run = Run::of(lab.tfhop_command(&arguments).env("TF_LOG", "trace")).exits(code).never_says("Canary");
        for file in ["html", "json", "md", "sarif"].map(|format| format!("../report.{format}")) {
            assert!(!lab.read(&file).contains("Canary"), "{file}");
        }
        assert!(!lab.read(".tfhop/report.json").contains("Canary"));
        run
    };
    check(3).says("terraform_data.copy[\"(sensitive)\"]");
    lab.write("main.tf", format!("{code}output \"n\" {{\n  value = tonumber(nonsensitive(var.pass))\n}}\n"));
    lab.try_terraform(&["plan", "-var=pass=new-Canary"]).exits(1).says("cannot convert \"new-Canary\"");
    check(3).says("cannot convert \"(sensitive)\"");

    lab.write("main.tf", format!("{code}output \"j\" {{\n  value = jsonencode([nonsensitive(var.pass)])\n}}\n"));
    verify(&lab, &["--base=HEAD", "--var=pass=<Canary&>"]).exits(3).says("output.j").never_says("Canary");
    lab.write(
        "main.tf",
        format!("{code}terraform {{\n  backend \"local\" {{}}\n  backend \"s3\" {{ key = \"Canary\" }}\n}}\n"),
    );
    lab.try_terraform(&["init"]).exits(1).says("Canary");
    check(2).says("Duplicate");
}

#[test]
#[ignore = "needs the lab"]
fn a_root_that_lost_its_backend_is_no_reusable_module() {
    let Some(lab) = Lab::with(&["terraform", "git"]) else { return };
    let resource = "resource \"terraform_data\" \"a\" {}\n";
    lab.write("main.tf", format!("terraform {{\n  backend \"local\" {{}}\n}}\n{resource}"));
    commit(&lab, lab.dir());
    lab.write("main.tf", resource);
    verify(&lab, &["--base=HEAD"]).exits(2).says("had a backend or a state before");
}

#[test]
#[ignore = "needs the lab"]
fn a_pass_is_not_reused_after_an_ignored_file_or_another_roots_state_changed() {
    let Some(lab) = Lab::with(&["terraform", "git"]) else { return };
    lab.write(".gitignore", "built/\n");
    lab.write("built/site.txt", "1");
    lab.write("main.tf", "resource \"terraform_data\" \"a\" {\n  triggers_replace = file(\"built/site.txt\")\n}\n");
    lab.deploy(&[]);
    commit(&lab, lab.dir());
    let is_reused = || verify(&lab, &[]).exits(0).json()["verification"]["roots"][0]["cached"] == true;
    assert!(!is_reused() && is_reused());
    lab.write("built/site.txt", "22");
    verify(&lab, &[]).exits(3);

    std::fs::copy(lab.path("terraform.tfstate"), lab.outside("other.json")).unwrap();
    let settings = format!("backend = \"local\"\n  config = {{ path = {:?} }}", lab.outside("other.json"));
    lab.write("other.tf", format!("data \"terraform_remote_state\" \"other\" {{\n  {settings}\n}}\n"));
    lab.deploy(&[]);
    assert!(!is_reused() && !is_reused());
}

#[test]
#[ignore = "needs the lab"]
fn without_state_the_verdict_says_validate() {
    let Some(lab) = Lab::with(&["terraform", "null@3.2.4"]) else { return };
    let versions = "terraform {\n  required_providers {\n    null = {\n      source = \"hashicorp/null\"\n      \
        configuration_aliases = [null.other]\n    }\n  }\n}\n";
    lab.write("main.tf", format!("{versions}resource \"null_resource\" \"a\" {{\n  provider = null.other\n}}\n"));
    assert_eq!(verify(&lab, &[]).exits(0).json()["verification"]["level"], "validate");
    lab.replace("main.tf", "provider = null.other", "colour = 1");
    verify(&lab, &[]).exits(2).says("main.tf:10: Unsupported argument");
}

#[test]
#[ignore = "needs the lab"]
fn plans_made_elsewhere_are_judged_and_partial_ones_refused() {
    for binary in ["terraform", "tofu", "terraform-1.5.7"] {
        let Some(lab) = Lab::with(&[binary]) else { return };
        lab.write(
            "main.tf",
            "resource \"terraform_data\" \"a\" {}\nresource \"terraform_data\" \"b\" {\n  input = 1\n}\n",
        );
        lab.deploy(&[]);
        let judge = |options: &[&str]| {
            lab.write("../plan.json", lab.plan(options).to_string());
            verify(&lab, &["--plan", "../plan.json"])
        };
        assert_eq!(judged(&judge(&[]).exits(0)).0, "clean");
        lab.replace("main.tf", "input = 1", "input = 2");
        judge(&["-target=terraform_data.a"]).exits(2).says("The plan is incomplete");
        judge(&["-refresh-only"]).exits(2).says("The plan is incomplete");
        assert_eq!(judged(&judge(&[]).exits(2)).0, "changed");
        let both = ["--plan", "../plan.json", "--baseline", "../plan.json"];
        assert_eq!(judged(&verify(&lab, &both).exits(0)).0, "expected");
        verify(&lab, &[&both[..], &["--strict"]].concat()).exits(2);
        verify(&lab, &["--plan", &lab.saved_plan()]).exits(1).says("is a binary plan");
        lab.write("more.tf", "resource \"terraform_data\" \"c\" {}\n");
        verify(&lab, &both).exits(2).says("it lacks terraform_data.c");
    }
}

#[cfg(unix)]
#[test]
#[ignore = "needs the lab"]
fn ctrl_c_stops_terraform_and_removes_the_scratch_files() {
    let Some(mut lab) = Lab::with(&["terraform", "external@2.4.0"]) else { return };
    lab.write("main.tf", "resource \"terraform_data\" \"a\" {}\n");
    lab.deploy(&[]);
    let (temp, started) = (lab.outside("temp"), lab.outside("started"));
    let program = format!("echo $$ > {0}.new; mv {0}.new {0}; exec sleep 300", started.display());
    lab.write("slow.tf", format!("data \"external\" \"slow\" {{\n  program = [\"sh\", \"-c\", {program:?}]\n}}\n"));
    fs::create_dir(&temp).unwrap();
    lab.set_env("TMPDIR", &temp);

    let mut tfhop = lab.tfhop_command(&["verify", "-q"]).spawn().unwrap();
    crate::doctor::wait_for(&started);
    let scratch =
        || fs::read_dir(&temp).unwrap().flatten().filter(|e| e.file_name().to_string_lossy().starts_with("tfhop"));
    let modes: Vec<_> =
        scratch().map(|dir| std::os::unix::fs::MetadataExt::mode(&dir.metadata().unwrap()) & 0o777).collect();
    assert!(!modes.is_empty() && modes.iter().all(|&mode| mode == 0o700), "{modes:?}");
    let signal = |name: &str, id: &str| Run::of(lab.command("sh").args(["-c", &format!("kill -{name} {id}")]));
    signal("INT", &tfhop.id().to_string()).exits(0);
    assert_eq!(tfhop.wait().unwrap().code(), Some(130));
    assert_eq!(scratch().count(), 0);
    signal("0", fs::read_to_string(&started).unwrap().trim()).exits(1);
    assert!(!lab.exists(".terraform.tfstate.lock.info"));
}

/// A mirror with two releases of one small provider, the second also for another platform.
#[cfg(unix)]
pub fn two_releases(lab: &mut Lab) {
    let real = Path::new(&std::env::var("TFHOP_TEST_MIRROR").unwrap()).join("registry.terraform.io/hashicorp");
    let (mirror, settings) = (lab.outside("mirror"), lab.outside("two.tfrc"));
    for (name, version, alias) in [("null", "3.2.4", "3.2.4"), ("null", "3.2.4", "3.3.0"), ("random", "3.9.0", "3.9.0")]
    {
        let release = mirror.join("registry.terraform.io/hashicorp").join(name).join(alias);
        fs::create_dir_all(&release).unwrap();
        for package in fs::read_dir(real.join(name).join(version)).unwrap().flatten() {
            std::os::unix::fs::symlink(package.path(), release.join(package.file_name())).unwrap();
        }
    }
    lab.write(
        "../mirror/registry.terraform.io/hashicorp/null/3.3.0/plan9_arm/terraform-provider-null",
        "another build",
    );
    fs::write(&settings, format!("provider_installation {{\n  filesystem_mirror {{ path = {mirror:?} }}\n}}\n"))
        .unwrap();
    lab.set_env("TF_CLI_CONFIG_FILE", settings);
}

#[cfg(unix)]
const PINNED: &str = r#"terraform {
  required_providers {
    null = { source = "hashicorp/null", version = "3.2.4" }
  }
}
resource "null_resource" "a" {}
resource "terraform_data" "pending" {
  input = 1
}
"#;

#[cfg(unix)]
#[test]
#[ignore = "needs the lab"]
fn after_a_bots_bump_the_baseline_is_on_the_old_provider_or_excuses_nothing() {
    let Some(mut lab) = Lab::with(&["terraform", "null@3.2.4", "random@3.9.0"]) else { return };
    two_releases(&mut lab);
    lab.write("main.tf", PINNED);
    lab.deploy(&[]);
    lab.write("main.tf", PINNED.replace("3.2.4", "3.3.0").replace("input = 1", "input = 2"));
    lab.terraform(&["init", "-upgrade"]);
    let upgrade =
        |options: &[&str]| lab.tfhop(&[&["upgrade", "--provider", "null@3.3.0", "--dry-run"], options].concat());
    upgrade(&[]).exits(2).says("The old code selects registry.terraform.io/hashicorp/null 3.3.0 too");
    upgrade(&["--from", "3.2.4"]).exits(0).says("only expected differences");
}

#[cfg(unix)]
#[test]
#[ignore = "needs the lab"]
fn the_lock_file_gets_other_platforms_and_keeps_what_only_the_state_needs() {
    let Some(mut lab) = Lab::with(&["terraform", "null@3.2.4", "random@3.9.0"]) else { return };
    two_releases(&mut lab);
    lab.write("main.tf", format!("{PINNED}resource \"random_pet\" \"gone\" {{}}\n"));
    lab.deploy(&[]);
    lab.write("main.tf", PINNED);
    let entries = |lab: &Lab| {
        let lock = lab.read(".terraform.lock.hcl");
        lock.split_once("hashicorp/random").map(|(null, random)| (null.to_owned(), random.to_owned())).unwrap()
    };
    let random = entries(&lab).1;
    let upgrade = |options: &[&str]| lab.tfhop(&[&["upgrade", "--provider", "null@3.3.0"], options].concat()).exits(3);

    upgrade(&["--platform", "aix_ppc64", "--dry-run"]).says("Could not get the hashes");
    upgrade(&["--platform", "plan9_arm"]).says("The old code destroys it too").says("Another branch may have been");
    assert_eq!((entries(&lab).0.matches("h1:").count(), entries(&lab).1), (2, random));
    lab.terraform(&["init", "-lockfile=readonly"]);
}
