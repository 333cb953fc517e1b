//! What decides an `init`: variables in a module's source, the CLI configuration, and time.

use std::net::TcpListener;
use std::time::Instant;

use crate::support::acme::requires;
use crate::support::{Lab, Run};

const HELM: [&str; 2] = ["helm@2.17.0", "helm@3.1.2"];

fn lab(binary: &str) -> Option<Lab> {
    let lab = Lab::with(&[binary, HELM[0], HELM[1]])?;
    lab.write("versions.tf", requires("~> 2.17").replace("acme", "helm"));
    lab.write("main.tf", "resource \"terraform_data\" \"a\" {}\n");
    Some(lab)
}

fn upgrade(lab: &Lab, options: &[&str]) -> Run {
    lab.tfhop(&[&["upgrade", "--provider", "helm@3.1.2", "--terraform", &lab.binary], options].concat())
}

#[test]
#[ignore = "needs the lab"]
fn a_modules_source_may_come_from_a_variable() {
    for binary in ["tofu", "terraform"] {
        let Some(lab) = lab(binary) else { continue };
        let constant = if binary == "terraform" { "const = true" } else { "" };
        lab.write("m/main.tf", "resource \"terraform_data\" \"x\" {}\n");
        lab.write("main.tf", format!("variable \"m\" {{\n{constant}\n}}\nmodule \"m\" {{\n  source = var.m\n}}\n"));
        lab.write("prod.tfvars", "m = \"./m\"\n");
        lab.terraform(&["init", "-var-file=prod.tfvars"]);
        lab.terraform(&["apply", "-auto-approve", "-var-file=prod.tfvars"]);
        upgrade(&lab, &["--var-file", "prod.tfvars"]).exits(0).says("Verified").says("with a baseline plan");
        // Another root of the run may need the second variable.
        lab.tfhop(&["verify", "--validate-only", "--var", "m=./m", "--var", "other=1", "--terraform", binary]).exits(0);
    }
}

#[test]
#[ignore = "needs the lab"]
fn dev_overrides_only_matter_for_the_upgraded_provider() {
    let Some(lab) = lab("terraform") else { return };
    lab.deploy(&[]);
    lab.write("../builds/terraform-provider-helm", "");
    let overrides =
        format!("provider_installation {{\n  dev_overrides {{\n    \"a/b\" = {:?}\n  }}", lab.outside("builds"));
    lab.replace("../terraformrc", "provider_installation {", &overrides);
    // The newest release is found in the mirror that the same file names.
    lab.tfhop(&["upgrade", "--provider", "helm@3", "--dry-run"]).exits(0).says("Verified").says("3.1.2");
    lab.replace("../terraformrc", "a/b", "hashicorp/helm");
    upgrade(&lab, &[]).exits(2).says("dev_overrides in the CLI configuration replaces").never_says("Verified");
}

#[test]
#[ignore = "needs the lab"]
fn an_init_that_hangs_costs_one_timeout() {
    const TIMEOUT: u64 = 15;
    let Some(lab) = lab("terraform") else { return };
    lab.deploy(&[]);
    // It accepts connections and never answers.
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    lab.write(
        "call.tf",
        format!("module \"m\" {{\n  source = \"http://{}/m.zip\"\n}}\n", silent.local_addr().unwrap()),
    );
    let started = Instant::now();
    upgrade(&lab, &["--timeout", &TIMEOUT.to_string()]).exits(2).says("terraform init").never_says("Verified");
    assert!((TIMEOUT..2 * TIMEOUT).contains(&started.elapsed().as_secs()), "{:?}", started.elapsed());
}

#[cfg(unix)]
#[test]
#[ignore = "needs the lab"]
fn a_package_counts_as_checked_only_where_an_init_has_checked_it() {
    let Some(lab) = Lab::with(&["terraform", HELM[0], "random@3.9.0"]) else { return };
    let code = "resource \"random_id\" \"a\" {\n  byte_length = 2\n}\n";
    lab.write("a/main.tf", code);
    lab.write("b/main.tf", requires("2.17.0").replace("acme", "helm") + code);
    lab.terraform(&["-chdir=b", "init"]);
    // The first root has an entry that it no longer needs, and no package has that entry's hash.
    let lock = lab.read("b/.terraform.lock.hcl");
    let hash = lock.split('"').find(|text| text.starts_with("h1:")).unwrap();
    for root in ["a", "b"] {
        lab.write(&format!("{root}/.terraform.lock.hcl"), lock.replace(hash, &format!("h1:{}=", "A".repeat(43))));
    }
    std::os::unix::fs::symlink("../b/.terraform", lab.path("a/.terraform")).unwrap();
    lab.tfhop(&["verify", "--validate-only", "--jobs", "1"]).exits(2).says("checksums");
}
