//! The baseline excuses what was there before the upgrade, and nothing else.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::rehearsal::{commit, judged, two_releases, verify};
use crate::support::{Lab, Run};

const VERSIONS: &str = r#"terraform {
  required_providers {
    null = { source = "hashicorp/null", version = "3.2.4" }
  }
}
resource "null_resource" "anchor" {}
"#;

/// A root with one `terraform_data` for each name and input, on a provider that has a newer release.
fn root(needs: &[&str], inputs: &[(&str, &str)]) -> Option<Lab> {
    let mut lab = Lab::with(&[&["terraform", "git", "null@3.2.4", "random@3.9.0"], needs].concat())?;
    two_releases(&mut lab);
    lab.write("versions.tf", VERSIONS);
    let block =
        |(name, input): &(&str, &str)| format!("resource \"terraform_data\" \"{name}\" {{\n  input = {input}\n}}\n");
    lab.write("main.tf", String::from_iter(inputs.iter().map(block)));
    Some(lab)
}

fn upgrade(lab: &Lab, options: &[&str]) -> Run {
    lab.tfhop(&[&["upgrade", "--provider", "null@3.3.0", "--format", "json"], options].concat())
}

/// Each changed input, as `attribution name`.
#[track_caller]
fn inputs(run: &Run) -> Vec<String> {
    let name = |line: &String| Some(line.strip_suffix(" input")?.replace("update terraform_data.", ""));
    judged(run).1.iter().filter_map(name).collect()
}

#[test]
#[ignore = "needs the lab"]
fn inputs_that_were_edited_after_the_upgrade_count_and_earlier_edits_do_not() {
    let code = [
        ("added", r#"join(",", fileset("site", "**"))"#),
        ("auto", "var.auto"),
        ("deleted", r#"fileexists("flag")"#),
        ("pending", r#"file("pending.txt")"#),
        ("template", r#"templatefile("${path.module}/t.tpl", {})"#),
        ("variable", "var.size"),
    ];
    let Some(lab) = root(&[], &code) else { return };
    lab.write("variables.tf", "variable \"size\" {}\nvariable \"auto\" { default = 1 }\n");
    for name in ["site/index.html", "flag", "pending.txt", "t.tpl"] {
        lab.write(name, "1");
    }
    lab.write("terraform.tfvars", "size = 1\n");
    lab.deploy(&[]);
    lab.write("pending.txt", "2");
    lab.write(".git/info/exclude", "terraform.tfvars\n");
    commit(&lab, lab.dir());
    assert_eq!(inputs(&upgrade(&lab, &[]).exits(0)), ["baseline pending"]);

    lab.write("README.md", "Nothing reads this.");
    assert_eq!(inputs(&verify(&lab, &[]).exits(0)), ["baseline pending"]);

    lab.write("site/new/page.html", "");
    lab.write("late.auto.tfvars", "auto = 2\n");
    fs::remove_file(lab.path("flag")).unwrap();
    lab.write("t.tpl", "2");
    lab.write("terraform.tfvars", "size = 2\n");
    let expected = code.map(|(name, _)| format!("{} {name}", if name == "pending" { "baseline" } else { "upgrade" }));
    for options in [&[][..], &["--base", "HEAD"]] {
        assert_eq!(inputs(&verify(&lab, options).exits(2)), expected, "{options:?}");
    }
    assert_eq!(inputs(&upgrade(&lab, &[]).exits(2)), expected);

    // Git alone knows nothing of the ignored file, and the untracked one may be a pipeline's.
    fs::remove_dir_all(lab.path(".tfhop")).unwrap();
    let run = verify(&lab, &["--base", "HEAD"]).exits(2).says("is not at hand: late.auto.tfvars");
    assert!(inputs(&run).iter().all(|line| line.starts_with("upgrade")), "{}", run.stdout);
}

#[test]
#[ignore = "needs the lab"]
fn an_input_that_cannot_be_put_back_leaves_only_drift_excused() {
    let code = [("large", r#"filemd5("large.bin")"#), ("linked", r#"file("link")"#), ("outside", "var.size")];
    let Some(lab) = root(&[], &code) else { return };
    lab.write("variables.tf", "variable \"size\" {}\n");
    lab.write("large.bin", vec![1; 2 << 20]);
    lab.write("a", "a");
    lab.write("b", "b");
    symlink("a", lab.path("link")).unwrap();
    lab.write("../prod.tfvars", "size = 1\n");
    lab.deploy(&["-var-file=../prod.tfvars"]);
    let options = ["--var-file", "../prod.tfvars"];
    upgrade(&lab, &options).exits(0);
    verify(&lab, &options).exits(0);

    lab.write("../prod.tfvars", "size = 2\n");
    assert_eq!(inputs(&verify(&lab, &options).exits(2).says("hand: ../prod.tfvars.")), ["upgrade outside"]);
    lab.write("large.bin", vec![2; 2 << 20]);
    fs::remove_file(lab.path("link")).unwrap();
    symlink("b", lab.path("link")).unwrap();
    let run = verify(&lab, &options).exits(2).says("../prod.tfvars, large.bin, link.");
    assert_eq!(inputs(&run), ["upgrade large", "upgrade linked", "upgrade outside"]);
}

#[test]
#[ignore = "needs the lab"]
fn a_file_that_was_built_after_the_upgrade_does_not_cost_the_baseline() {
    let Some(lab) = root(&[], &[("built", r#"filemd5("build/app.zip")"#)]) else { return };
    lab.write("build/app.zip", "1");
    lab.deploy(&[]);
    fs::remove_dir_all(lab.path("build")).unwrap();
    upgrade(&lab, &["--no-verify"]).exits(0);
    lab.write("build/app.zip", "2");
    let run = verify(&lab, &[]).exits(2).says("is not at hand: build.");
    assert_eq!(run.json()["verification"]["roots"][0]["baseline"], true);
}

#[test]
#[ignore = "needs the lab"]
fn a_second_upgrade_excuses_the_first_ones_change_only_once_that_was_applied() {
    let Some(lab) = root(&[], &[("a", "1")]) else { return };
    lab.write("pet.tf", "resource \"random_pet\" \"p\" {}\n");
    lab.deploy(&[]);
    commit(&lab, lab.dir());
    upgrade(&lab, &["--no-verify"]).exits(0);
    lab.replace("main.tf", "input = 1", "input = 2");
    commit(&lab, lab.dir());
    let unapplied = "an earlier upgrade that may not have been applied";
    verify(&lab, &["--base", "HEAD"]).exits(2).says(unapplied);
    verify(&lab, &["--base", "HEAD~"]).exits(2).never_says(unapplied);

    let second = ["upgrade", "--provider", "random@3.9.0", "--from", "3.9.0", "--format", "json"];
    assert_eq!(inputs(&lab.tfhop(&second).exits(2).says(unapplied)), ["upgrade a"]);
    verify(&lab, &[]).exits(2).says(unapplied);

    lab.tfhop(&["undo"]).exits(0);
    lab.deploy(&[]);
    lab.replace("main.tf", "input = 2", "input = 3");
    verify(&lab, &["--base", "HEAD"]).exits(2).never_says(unapplied);
    lab.tfhop(&second).says("\"attribution\": \"baseline\"").never_says(unapplied);
}

#[test]
#[ignore = "needs the lab"]
fn the_state_itself_shows_that_a_committed_upgrade_was_not_applied() {
    let Some(lab) = Lab::with(&["terraform", "git", "helm@2.17.0", "helm@3.1.2"]) else { return };
    lab.write(
        "versions.tf",
        VERSIONS.replace("null", "helm").replace("3.2.4", "2.17.0").replace("helm_resource", "terraform_data"),
    );
    lab.write("chart/Chart.yaml", "apiVersion: v2\nname: c\nversion: 1.0.0\n");
    lab.write(
        "main.tf",
        r#"data "helm_template" "t" {
  name  = "t"
  chart = "./chart"
}
resource "terraform_data" "count" {
  input = length(keys(data.helm_template.t))
}
"#,
    );
    lab.deploy(&[]);
    lab.write("../before.json", lab.plan(&[]).to_string());
    lab.tfhop(&["upgrade", "--provider", "helm@3.1.2", "--no-verify"]).exits(0);
    fs::remove_dir_all(lab.path(".tfhop")).unwrap();
    commit(&lab, lab.dir());
    let run = verify(&lab, &["--base", "HEAD"]).exits(2).says("may not have been applied");
    assert_eq!(inputs(&run), ["upgrade count"]);

    lab.terraform(&["init"]);
    lab.write("../after.json", lab.plan(&[]).to_string());
    let saved = |baseline| verify(&lab, &["--plan", "../after.json", "--baseline", baseline]).exits(2);
    saved("../after.json").says("made on the new provider");
    assert_eq!(saved("../before.json").json()["verification"]["roots"][0]["baseline"], true);
}

fn the_copy_reads_like_the_tree(binary: &str) {
    let Some(lab) = Lab::with(&[binary, "git", "archive@2.8.0"]) else { return };
    lab.write(
        "main.tf",
        r#"data "archive_file" "zip" {
  type        = "zip"
  source_dir  = "${path.module}/src"
  output_path = "${path.module}/out.zip"
}
resource "terraform_data" "same" {
  triggers_replace = [
    data.archive_file.zip.output_sha,
    sha1(templatefile("t.tpl", { dir = path.module })),
    base64encode(templatefile("${path.cwd}/t.tpl", { dir = "src" })),
    filemd5("t.tpl"),
    local.json,
    setsubtract(fileset(".", "*.json"), ["tfhop-upgrade.json"]),
  ]
}
resource "terraform_data" "time" {
  input = sha1(plantimestamp())
}
"#,
    );
    lab.write("json.tf.json", r#"{"locals": {"json": "${md5(abspath(\"src\"))}"}}"#);
    lab.write("t.tpl", "$${abspath(kept)} ${md5(abspath(dir))}\r\n");
    lab.write("src/module/.git", "gitdir: ../../.git/modules/module\n");
    lab.write("src/clone/.git/HEAD", "ref: refs/heads/main\n");
    lab.write("src/run.sh", "#!/bin/sh\n");
    fs::set_permissions(lab.path("src/run.sh"), fs::Permissions::from_mode(0o755)).unwrap();
    lab.deploy(&[]);
    lab.write(".git/info/exclude", "src/\n");
    commit(&lab, lab.dir());
    // The time of a plan has whole seconds.
    std::thread::sleep(std::time::Duration::from_secs(1));
    assert_eq!(inputs(&verify(&lab, &["--base", "HEAD"]).exits(0)), ["baseline time"]);
    lab.write("t.tpl", "${abspath(dir)}");
    verify(&lab, &["--base", "HEAD"]).exits(3);
}

#[test]
#[ignore = "needs the lab"]
fn paths_archives_and_the_time_of_the_plan_raise_no_alarm() {
    the_copy_reads_like_the_tree("terraform");
}

#[test]
#[ignore = "needs the lab"]
fn nor_under_opentofu() {
    the_copy_reads_like_the_tree("tofu");
}
