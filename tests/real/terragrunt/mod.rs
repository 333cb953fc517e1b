//! Units, evaluated and applied by real Terragrunt. As in the tests of steps, `random_uuid4` stands for a type that the
//! new version lacks, and an id that survives is an object that survived.

mod dependencies;
mod isolation;
mod roll_out;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use serde_json::Value;

use crate::support::{Lab, Run};

const NEW: &str = "terragrunt";
const OLD: &str = "terragrunt-0.67.16";
const SIGNER: &str = "heron-47-quartz";
const UNITS: [&str; 2] = ["live/db", "live/app"];

/// A repository with `fixtures/terragrunt` in it, and this version as `terragrunt`. Nothing is deployed.
fn lab(terragrunt: &str, needs: &[&str]) -> Option<Lab> {
    let mut lab = Lab::with(&[&["terraform", terragrunt, "random@3.9.0"], needs].concat())?;
    let bin = lab.outside("bin");
    fs::create_dir(&bin).unwrap();
    std::os::unix::fs::symlink(which::which(terragrunt).unwrap(), bin.join("terragrunt")).unwrap();
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_tfhop"), bin.join("tfhop")).unwrap();
    lab.set_env("PATH", format!("{}:{}", bin.display(), env::var("PATH").unwrap())).set_env("APP_SIGNER", SIGNER);
    // The lab has one build of the provider, so it serves as the old release too.
    let (mirror, random) = (lab.outside("mirror"), "registry.terraform.io/hashicorp/random");
    let build = PathBuf::from(env::var_os("TFHOP_TEST_MIRROR").unwrap()).join(random).join("3.9.0");
    fs::create_dir_all(mirror.join(random)).unwrap();
    for version in ["3.8.0", "3.9.0"] {
        shell(&lab, &format!("cp -R {build:?} {:?}", mirror.join(random).join(version)));
    }
    lab.write("../terraformrc", format!("provider_installation {{\n  filesystem_mirror {{ path = {mirror:?} }}\n}}\n"));
    lab.copy_in("fixtures/terragrunt", ".");
    lab.write(
        "../rules/random/v3/pack.toml",
        "format = 1\nprovider = \"random\"\naddresses = [\"hashicorp/random\"]\n",
    );
    let rule = "resource = \"random_uuid4\"\nretype = \"random_uuid\"\nsince = \"3.0.0\"\nremoved = \"3.9.0\"";
    lab.write("../rules/random/v3/rules.toml", format!("[[rule]]\n{rule}\n"));
    shell(&lab, "git init -q");
    Some(lab)
}

#[track_caller]
fn shell(lab: &Lab, line: &str) -> Run {
    Run::of(lab.command("sh").args(["-ec", line])).exits(0)
}

#[track_caller]
fn deploy(lab: &Lab, units: &[&str]) {
    units.iter().for_each(|unit| _ = shell(lab, &format!("cd {unit} && terragrunt apply -auto-approve")));
}

#[track_caller]
fn commit(lab: &Lab) {
    shell(lab, "git add -A && git -c user.name=t -c user.email=t@example.com commit -qm code");
}

fn upgrade(lab: &Lab, options: &[&str]) -> Run {
    let hop = ["upgrade", "--provider", "random", "--to", "3.9.0", "--rules", "../rules"];
    json(lab, &[&hop, options].concat())
}

fn json(lab: &Lab, args: &[&str]) -> Run {
    lab.tfhop(&[args, &["--format", "json"]].concat()).never_says(SIGNER)
}

/// Each unit's verdict, as `UNIT VERDICT`.
fn verdicts(report: &Value) -> Vec<String> {
    let roots = report["verification"]["roots"].as_array().unwrap().iter();
    roots.map(|root| format!("{} {}", root["root"].as_str().unwrap(), root["verdict"].as_str().unwrap())).collect()
}

/// Everything in the tree, caches and directories included, with the time of its last change. Only `.git` and tfhop's
/// own store are left out.
fn tree(lab: &Lab) -> BTreeMap<PathBuf, Option<std::time::SystemTime>> {
    let mut walk = ignore::WalkBuilder::new(lab.dir());
    walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git" && entry.file_name() != ".tfhop");
    let stamped = |entry: ignore::DirEntry| {
        let found = entry.metadata().unwrap();
        (entry.into_path(), found.is_file().then(|| found.modified().unwrap()))
    };
    walk.build().map(Result::unwrap).map(stamped).collect()
}
