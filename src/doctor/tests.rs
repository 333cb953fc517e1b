//! The checks that need no Terraform, on a root in a temporary directory.

use std::fs;

use semver::Version;
use serde_json::json;

use super::*;
use crate::model::{Kind, StateEdit};
use crate::project::settings::Deployment;
use crate::project::{LoadOptions, Overlay, Project};
use crate::rehearse::Target;
use crate::secrets::Secrets;
use crate::terraform::{self, Flavor, State, Terraform};

const RANDOM_3: &str = "terraform {\n  required_providers {\n    random = { version = \">= 3.0\" }\n  }\n}\n";
const LOCK_FILE: &str = ".terraform.lock.hcl";

struct Root {
    project: Project,
    target: Target,
    goals: Vec<Goal>,
    edits: Vec<StateEdit>,
    _dir: tempfile::TempDir,
}

impl Root {
    /// A root without a state, run by Terraform 1.4.
    fn new(files: &[(&str, &str)]) -> Self {
        let dir = tempfile::tempdir().unwrap();
        files.iter().for_each(|(name, text)| fs::write(dir.path().join(name), text).unwrap());
        let project = Project::load(&dunce::canonicalize(dir.path()).unwrap(), &LoadOptions::default()).unwrap();
        let terraform = Terraform {
            program: "terraform".into(),
            flavor: Flavor::Terraform,
            version: Version::new(1, 4, 0),
            platform: "linux_amd64".into(),
        };
        let target = Target {
            root: 0,
            dir: project.dir.clone(),
            name: ".".into(),
            label: ".".into(),
            deployment: Deployment::default(),
            terraform,
            options: terraform::Options::default(),
            pack_env: Vec::new(),
            workspace: "default".into(),
            launcher: None,
            backend: None,
            pulled: Ok(None),
            secrets: Secrets::default(),
        };
        Self { project, target, goals: Vec::new(), edits: Vec::new(), _dir: dir }
    }

    /// Gives the root a state with one resource, `TYPE.old`.
    fn with_resource(mut self, provider: &str, type_name: &str) -> Self {
        let provider = format!("provider[\"registry.terraform.io/hashicorp/{provider}\"]");
        let resource = json!({"mode": "managed", "type": type_name, "name": "old", "provider": provider,
            "instances": [{"attributes": {"id": "1"}}]});
        let state = json!({"version": 4, "resources": [resource]}).to_string();
        self.target.pulled = Ok(Some(State::parse(state.as_bytes(), "state").unwrap()));
        self
    }

    fn check(&self, checks: impl Fn(&CheckContext) -> Vec<Finding>) -> Vec<Finding> {
        let Self { project, target, goals, edits, .. } = self;
        checks(&CheckContext { project, target, code: &Overlay::default(), goals, edits, retired: &Retired::new(&[]) })
    }

    #[track_caller]
    fn only_finding(&self, check: &str) -> Finding {
        let mut findings = self.check(quick_checks);
        assert_eq!(Vec::from_iter(findings.iter().map(|f| f.rule.clone())), [format!("tfhop/doctor/{check}")]);
        findings.remove(0)
    }
}

fn locked(name: &str, version: &str) -> String {
    format!("provider \"registry.terraform.io/hashicorp/{name}\" {{\n  version = \"{version}\"\n}}\n")
}

#[test]
fn a_sound_root_has_no_findings() {
    let root = Root::new(&[("main.tf", RANDOM_3), (LOCK_FILE, &locked("random", "3.6.0"))]);
    assert_eq!(root.with_resource("random", "random_id").check(quick_checks), []);
}

#[test]
fn a_lock_file_behind_the_constraint_is_found_at_the_constraint() {
    let root = Root::new(&[("main.tf", RANDOM_3), (LOCK_FILE, &locked("random", "2.3.0"))]);
    let finding = root.only_finding("lock-file");
    assert_eq!((finding.file.as_str(), finding.line), ("main.tf", 3));
    assert!(finding.message.contains("`tfhop upgrade --provider random --to 3`"), "{}", finding.message);
}

#[test]
fn a_provider_that_only_the_state_needs_is_found() {
    let root = Root::new(&[("main.tf", RANDOM_3)]).with_resource("null", "null_resource");
    let message = root.only_finding("state-only-provider").message;
    assert!(message.contains("hashicorp/null, for null_resource.old") && message.contains("destroy"), "{message}");
}

#[test]
fn of_the_blocks_that_the_binary_lacks_the_newest_is_named() {
    let code = "moved {\n  from = a.x\n  to = a.y\n}\nmoved {\n  from = a.z\n  to = b.z\n}\n\
                import {\n  to = a.w\n  id = \"1\"\n}\n";
    let finding = Root::new(&[("main.tf", code)]).only_finding("old-binary");
    assert_eq!(finding.line, 5);
    assert!(finding.message.contains("1.8"), "{}", finding.message);
}

#[test]
fn a_removed_type_needs_a_person_unless_its_edit_is_recorded() {
    let type_name = "kubernetes_pod_security_policy";
    let mut root = Root::new(&[("main.tf", "provider \"kubernetes\" {}\n")]).with_resource("kubernetes", type_name);
    let goal =
        |to: &str| Goal { addresses: vec!["hashicorp/kubernetes".into()], to: to.parse().unwrap(), is_ahead: true };
    root.goals = vec![goal("2")];
    assert_eq!(root.check(quick_checks), []);

    root.goals = vec![goal("3")];
    assert_eq!(root.only_finding("removed-type").kind, Kind::Manual);

    let address = format!("{type_name}.old").parse().unwrap();
    root.edits.push(StateEdit { rule: String::new(), address, to: None, object: String::new(), without: Vec::new() });
    assert_eq!(root.only_finding("removed-type").kind, Kind::Review);
}

#[test]
fn only_the_doctor_reports_what_cannot_be_read() {
    let mut root = Root::new(&[("main.tf", "resource {{\n")]);
    root.target.pulled = Err("access denied".into());
    assert_eq!(root.check(quick_checks), []);
    let findings = root.check(|context| all_checks(context, &Options { platforms: &[], drift: false }).unwrap());
    assert_eq!(Vec::from_iter(findings.iter().map(|f| f.rule.as_str())), ["tfhop/doctor/syntax", "tfhop/doctor/state"]);
}

#[test]
#[cfg(unix)]
fn a_shell_reads_the_directory_of_a_printed_command_back() {
    let mut root = Root::new(&[("main.tf", RANDOM_3), (LOCK_FILE, &locked("random", "2.3.0"))]);
    for name in ["env=a,b", "a+b", "a b", "it's $HOME", "x[\"k\"]", "größe"] {
        root.target.name = name.to_owned();
        let message = root.only_finding("lock-file").message;
        let command = message.split('`').find(|part| part.starts_with("terraform -chdir=")).unwrap();
        let shell = std::process::Command::new("sh").args(["-c", &format!("printf '<%s>' {command}")]).output();
        assert_eq!(String::from_utf8(shell.unwrap().stdout).unwrap(), format!("<terraform><-chdir={name}><init>"));
    }
}
