//! What Terragrunt and the user's hooks may do in a verification, and what they may not.

use super::{NEW, OLD, SIGNER, UNITS, commit, deploy, json, lab, shell, tree, verdicts};
use crate::support::Moto;

const VERIFY: &[&str] = &["verify", "--base", "HEAD"];

#[test]
#[ignore = "needs the lab"]
fn states_are_found_where_terragrunt_leaves_them() {
    for terragrunt in [NEW, OLD] {
        let Some(lab) = lab(terragrunt, &[]) else { return };
        // Without a backend, a state is in the cache, or for an old Terragrunt and no `source` in the unit.
        lab.write("live/root.hcl", "terraform_binary = \"terraform\"\n");
        lab.write(
            "modules/db/path.tf",
            "resource \"terraform_data\" \"path\" {\n  triggers_replace = abspath(\"x\")\n}\n",
        );
        deploy(&lab, &UNITS);
        shell(&lab, "echo '*.tfstate*' >>.gitignore");
        commit(&lab);
        let before = tree(&lab);
        assert_eq!(verdicts(&json(&lab, VERIFY).exits(0).json()), ["live/app clean", "live/db clean"]);
        lab.tfhop(&["state", "backup"]).exits(0).says("live/app (default)").says("live/db (default)");
        assert_eq!(tree(&lab), before);
    }
}

#[test]
#[ignore = "needs the lab"]
fn hooks_run_in_the_copy_and_around_the_plan() {
    let Some(mut lab) = lab(NEW, &[]) else { return };
    let (log, cache) = (lab.outside("hooks.log"), lab.outside("cache"));
    let hook = |kind: &str, name: &str, script: &str| {
        let execute = format!("[\"sh\", \"-ec\", \"{script}; echo {name} >>{}\"]", log.display());
        format!("  {kind} \"{name}\" {{\n    commands = [\"plan\", \"apply\"]\n    execute = {execute}\n  }}\n")
    };
    let hooks = hook("before_hook", "open", "terraform validate; echo 'port = 1' >${get_terragrunt_dir()}/open.tfvars")
        + &hook("before_hook", "here", "test -f ../root.hcl; touch made")
            .replace("    execute", "    working_dir = \".\"\n    execute")
        + &hook("after_hook", "close", "rm ${get_terragrunt_dir()}/open.tfvars")
        + "  extra_arguments \"open\" {\n    commands = [\"plan\", \"apply\"]\n    \
           arguments = [\"-var-file=${get_terragrunt_dir()}/open.tfvars\", \"-refresh=false\"]\n  }\n";
    lab.replace("live/db/terragrunt.hcl", "terraform {\n", &format!("terraform {{\n{hooks}"));
    lab.replace("live/root.hcl", "remote_state {", &format!("download_dir = {cache:?}\n\nremote_state {{"));
    deploy(&lab, &UNITS);
    commit(&lab);
    shell(&lab, "rm -r ../cache ../hooks.log live/db/made");
    lab.set_env("TG_DOWNLOAD_DIR", &cache).set_env("TG_NO_AUTO_INIT", "true");

    let before = tree(&lab);
    assert_eq!(verdicts(&json(&lab, VERIFY).exits(0).json()), ["live/app clean", "live/db clean"]);
    assert_eq!(shell(&lab, "sort ../hooks.log").stdout, "close\nclose\nhere\nhere\nopen\nopen\n");
    assert_eq!((tree(&lab), cache.exists()), (before, false));
}

#[test]
#[ignore = "needs the lab"]
fn a_missing_bucket_is_not_created() {
    for terragrunt in [OLD, NEW] {
        let Some(mut lab) = lab(terragrunt, &["moto_server", "curl"]) else { return };
        let moto = Moto::start(&mut lab);
        let skipped = ["credentials_validation", "metadata_api_check", "requesting_account_id"];
        let skipped = skipped.map(|name| format!("skip_{name} = true, ")).concat();
        let config = format!("{skipped}bucket = \"absent\", region = \"us-east-1\", force_path_style = true");
        lab.replace("live/root.hcl", "\"local\"", "\"s3\"");
        lab.replace(
            "live/root.hcl",
            "{ path = \"${get_parent_terragrunt_dir()}/../",
            &format!("{{ {config}, endpoint = \"{}\", key = \"", moto.url),
        );
        lab.set_env("TG_BACKEND_BOOTSTRAP", "true");
        let report = json(&lab, &["verify"]).exits(2).says("absent").json();
        assert_eq!(verdicts(&report), ["live/app failed", "live/db failed"]);
        shell(&lab, &format!("curl -sSf {}", moto.url)).says("ListAllMyBucketsResult").never_says("absent");
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_unit_that_terragrunt_refuses_or_skips_fails_without_its_values() {
    let Some(lab) = lab(OLD, &[]) else { return };
    lab.replace(
        "live/db/terragrunt.hcl",
        "inputs = {",
        &format!("locals {{\n  key = \"{SIGNER}x\"\n}}\ninputs = {{\n  sum = local.key + 1"),
    );
    json(&lab, &["verify", "live/db"]).exits(2).says("a number is required");
    lab.replace("live/db/terragrunt.hcl", "  sum = local.key + 1\n", "");
    lab.replace("live/db/terragrunt.hcl", "inputs = {", "skip = run_cmd(\"echo\", \"yes\") == \"yes\"\ninputs = {");
    json(&lab, &["verify", "live/db"]).exits(2).says("ran no command for this unit");
}

#[test]
#[ignore = "needs the lab"]
fn without_terragrunt_nothing_is_verified() {
    let Some(mut lab) = lab(NEW, &[]) else { return };
    shell(&lab, "rm ../bin/terragrunt && ln -s \"$(command -v terraform)\" ../bin");
    let (bin, before) = (lab.outside("bin"), tree(&lab));
    lab.set_env("PATH", bin);
    super::upgrade(&lab, &[]).exits(1).says("`terragrunt` is not on PATH");
    assert_eq!(tree(&lab), before);
}

#[test]
#[ignore = "needs the lab"]
fn a_state_in_a_download_directory_is_read_or_fails_the_unit() {
    let Some(mut lab) = lab(NEW, &[]) else { return };
    let root = |dir: &str| format!("terraform_binary = \"terraform\"\ndownload_dir = {dir}\n");
    lab.write("live/root.hcl", root("\"${get_repo_root()}/../cache\""));
    deploy(&lab, &["live/db"]);
    assert_eq!(verdicts(&json(&lab, &["verify", "live/db"]).exits(0).json()), [". clean"]);

    lab.write("live/root.hcl", root("run_cmd(\"echo\", \"${get_repo_root()}/../cache\")"));
    json(&lab, &["verify", "live/db"]).exits(2).says("Set TG_DOWNLOAD_DIR");
    let cache = lab.outside("cache");
    lab.set_env("TG_DOWNLOAD_DIR", cache);
    assert_eq!(verdicts(&json(&lab, &["verify", "live/db"]).exits(0).json()), [". clean"]);
}

#[test]
#[ignore = "needs the lab"]
fn a_failing_command_shows_none_of_its_secrets() {
    let Some(lab) = lab(NEW, &[]) else { return };
    lab.write("../token", "zebra-91-onyx");
    lab.write("live/web/main.tf", "");
    let locals =
        format!("locals {{\n  it = run_cmd(\"--terragrunt-quiet\", \"cat\", {:?})\n}}\n", lab.outside("token"));
    let hook = "terraform {\n  before_hook \"login\" {\n    commands = [\"init\"]\n    \
                execute = [\"sh\", \"-c\", \"echo refused ${local.it} >&2; false\"]\n  }\n}\n\
                inputs = { db_password = local.it }\n";
    for (code, reason) in [(hook, "refused"), ("inputs = { a = run_cmd(\"false\", \"-p\", local.it) }\n", "run_cmd")] {
        lab.write("live/web/terragrunt.hcl", format!("{locals}{code}"));
        json(&lab, &["verify", "live/web"]).exits(2).says(reason).never_says("zebra-91");
    }
}

#[test]
#[ignore = "needs the lab"]
fn a_unit_with_a_remote_source_gets_a_baseline_and_no_false_warning() {
    let Some(lab) = lab(NEW, &[]) else { return };
    lab.write("../source/main.tf", "resource \"random_pet\" \"a\" {}\n");
    shell(
        &lab,
        "cd ../source && git init -q && git add -A && git -c user.name=t -c user.email=t@example.com commit -qm a",
    );
    let source = format!("git::file://{}", lab.outside("source").display());
    lab.write(
        "far/terragrunt.hcl",
        format!("terraform_binary = \"terraform\"\nterraform {{\n  source = {source:?}\n}}\n"),
    );
    let lock = "provider \"registry.terraform.io/hashicorp/random\" {\n  version = \"3.8.0\"\n}\n";
    lab.write("far/.terraform.lock.hcl", lock);
    deploy(&lab, &["far"]);
    let report = super::upgrade(&lab, &["far"]).exits(0).never_says("would destroy").json();
    assert_eq!(report["verification"]["roots"][0]["baseline"], true, "{report}");
}
