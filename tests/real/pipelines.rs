//! What the pipeline examples run: completing a bot's commit, and checking the plan that is applied.

use crate::monorepo::{NEEDS, ROOTS, deployed};
use crate::support::acme::requires;
use crate::support::{Lab, Run, files_under, repository};

pub fn put_tfhop_on_path(lab: &mut Lab) {
    let tfhop = std::path::Path::new(env!("CARGO_BIN_EXE_tfhop")).parent().unwrap().to_owned();
    let path = std::env::var_os("PATH").unwrap();
    lab.set_env("PATH", std::env::join_paths([tfhop].into_iter().chain(std::env::split_paths(&path))).unwrap());
}

fn complete(lab: &mut Lab, base: &str) -> Run {
    put_tfhop_on_path(lab);
    let script = repository().join("docs/ci/complete-bump.sh");
    Run::of(lab.command(script).args([base, "--report", "../report.md", "--var", "name=n"]))
}

#[test]
#[ignore = "needs the lab"]
fn the_example_script_completes_a_bots_commit_for_two_providers() {
    let Some(mut lab) = Lab::with(&[&NEEDS[..], &["kubernetes@2.38.0", "kubernetes@3.1.0"]].concat()) else {
        return;
    };
    lab.write("envs/a/versions_override.tf", requires("~> 2.38").replace("acme", "kubernetes"));
    let base = deployed(&lab, &ROOTS[..1]);
    complete(&mut lab, &base).exits(0).says("No provider's version was raised");

    lab.replace("envs/a/main.tf", "~> 2.17", "~> 3.1");
    lab.replace("envs/a/versions_override.tf", "~> 2.38", "~> 3.1");
    lab.replace("modules/app/main.tf", "< 3", "< 4");
    lab.terraform(&["-chdir=envs/a", "init", "-upgrade"]);
    lab.commit();
    let run = complete(&mut lab, &base).exits(0).says("Verified");
    run.says("helm 2.17.0 → 3.1.2, kubernetes 2.38.0 → 3.1.0").says("with a baseline plan");
    assert!(
        lab.read("envs/a/main.tf").contains("kubernetes = {") && lab.read("../report.md").starts_with("## Verified")
    );
}

#[test]
#[ignore = "needs the lab"]
fn the_script_leaves_other_roots_alone_and_sees_through_a_stale_lock_file() {
    let Some(mut lab) = Lab::with(&NEEDS) else { return };
    deployed(&lab, &ROOTS[..2]);
    lab.write("modules/app/main.tf", lab.read("modules/app/main.tf").split_once("}\n}\n").unwrap().1);
    let base = lab.commit();
    lab.replace("envs/a/main.tf", "~> 2.17", "~> 3.1");
    lab.commit();
    let of_b = |lab: &Lab| Vec::from_iter(lab.files().into_iter().filter(|(name, _)| name.starts_with("envs/b")));
    let before = of_b(&lab);
    complete(&mut lab, &base).exits(0).says("Verified").says("helm 2.17.0 → 3.1.2");
    assert!(lab.read("envs/a/main.tf").contains("kubernetes = {") && of_b(&lab) == before);
}

#[test]
#[ignore = "needs the lab"]
fn a_raised_major_that_has_no_pack_is_compared_by_its_schemas() {
    let Some(mut lab) = Lab::with(&NEEDS) else { return };
    // The real builds of helm stand for a provider of which tfhop knows nothing.
    let real = std::env::var("TFHOP_TEST_MIRROR").unwrap() + "/registry.terraform.io/hashicorp/helm";
    for (name, bytes) in files_under(real.as_ref()) {
        let name = format!("../mirror/registry.terraform.io/acme/helm/{name}");
        lab.write(&name, bytes);
        Run::of(lab.command("chmod").args(["+x", &name])).exits(0);
    }
    let mirror = lab.outside("mirror");
    lab.write("../terraformrc", format!("provider_installation {{\n  filesystem_mirror {{ path = {mirror:?} }}\n}}\n"));
    let code = "provider \"helm\" {\n  kubernetes {\n    host = \"http://127.0.0.1:1\"\n  }\n}\n";
    lab.write("main.tf", requires("~> 2.17").replace("acme", "helm").replace("hashicorp", "acme") + code);
    lab.terraform(&["init"]);
    let base = lab.commit();
    lab.replace("main.tf", "~> 2.17", "~> 3.1");
    lab.terraform(&["init", "-upgrade"]);
    complete(&mut lab, &base).exits(2).says("2.17.0 → 3.1.2").says("kubernetes");
}

#[test]
#[ignore = "needs the lab"]
fn only_the_plan_of_this_root_and_this_code_passes_and_is_applied() {
    let Some(lab) = Lab::with(&NEEDS) else { return };
    let root = |name: &str| {
        let resource =
            format!("provider \"helm\" {{}}\nresource \"terraform_data\" \"a\" {{\n  input = \"{name}\"\n}}\n");
        requires(">= 2.17").replace("acme", "helm") + &resource
    };
    lab.write("main.tf", root("one").replace(">= 2.17", "2.17.0"));
    lab.deploy(&[]);
    lab.write("main.tf", root("one"));
    let verify = |plan: &serde_json::Value| {
        lab.write("../plan.json", plan.to_string());
        lab.tfhop(&["verify", "--workspace", "default", "--plan", "../plan.json"])
    };
    let old = lab.plan(&[]);
    lab.tfhop(&["upgrade", "--provider", "helm@3"]).exits(0);
    verify(&old).exits(2).says("of other code: it asks for hashicorp/helm >= 2.17");

    lab.terraform(&["init"]);
    lab.tfhop(&["state", "apply", "--workspace", "default", "--yes", "--backup-dir", "../backups"]).exits(0);
    let new = lab.plan(&[]);
    let run = verify(&new).exits(0).says("Apply the saved plan").never_says("Install the new provider");
    assert_eq!(run.stdout.matches("every difference counts").count(), 1);
    lab.terraform(&["apply", &lab.saved_plan()]).says("0 added, 0 changed, 0 destroyed");
    lab.replace("main.tf", "\"one\"", "\"two\"");
    verify(&new).exits(2).says("it has another input for terraform_data.a");
}

#[test]
#[ignore = "needs the lab"]
fn the_azure_example_turns_the_matrix_into_its_own_form() {
    let Some(lab) = Lab::with(&["jq"]) else { return };
    ["a", "b"].iter().for_each(|dir| lab.write(&format!("{dir}/main.tf"), "provider \"helm\" {}\n"));
    lab.write("../status.json", lab.tfhop(&["status", "--offline", "--format", "json"]).exits(0).stdout);
    let example = std::fs::read_to_string(repository().join("docs/ci/azure-matrix.yml")).unwrap();
    let filter = example.split_once("jq -c '").unwrap().1.split('\'').next().unwrap();
    let matrix = Run::of(lab.command("jq").args(["-c", filter, "../status.json"])).exits(0).json();
    assert_eq!(matrix, serde_json::json!({"shard_1": {"shard": "1/2"}, "shard_2": {"shard": "2/2"}}));
}
