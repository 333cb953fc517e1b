//! Real Terraform, real providers and emulated clouds, as `tests/lab/install` provides them.
#![allow(dead_code, unused_imports, reason = "tests take what they need")]

mod backends;
mod emulators;
#[path = "../../cli/support/mod.rs"]
mod sandbox;

use std::io::Write;
use std::ops::{Deref, DerefMut};
use std::path::PathBuf;
use std::{env, fs, thread};

use serde_json::Value;

pub use backends::{Azurite, Gcs, Hcp, HttpBackend};
pub use emulators::{Azure, Kubernetes, Moto};
pub use sandbox::{Run, Sandbox, acme, files_under, reports, repository, samples, server, toy};

/// A sandbox in which Terraform finds the lab's providers and nothing else.
pub struct Lab {
    sandbox: Sandbox,
    /// The first program that the test asked for.
    pub binary: String,
}

impl Lab {
    /// `needs` names programs (`terraform`, `terraform-1.3.9`, `terraform-1.5.7`, `tofu`, `moto_server`) and providers
    /// (`null@3.2.4`). If one is missing, the skip is recorded and the test should return.
    pub fn with(needs: &[&str]) -> Option<Self> {
        let Some(mirror) = env::var_os("TFHOP_TEST_MIRROR").map(PathBuf::from) else {
            return skip("the lab is not set up; use tests/run");
        };
        let is_installed = |need: &str| match need.split_once('@') {
            Some((name, version)) => mirror.join("registry.terraform.io/hashicorp").join(name).join(version).is_dir(),
            None => which::which(need).is_ok(),
        };
        if let Some(need) = needs.iter().find(|need| !is_installed(need)) {
            return skip(&format!("{need} is not installed"));
        }
        let mut sandbox = Sandbox::new();
        let settings = sandbox.outside("terraformrc");
        let text = format!("provider_installation {{\n  filesystem_mirror {{ path = {mirror:?} }}\n}}\n");
        fs::write(&settings, text).unwrap();
        sandbox.set_env("TF_CLI_CONFIG_FILE", settings).set_env("CHECKPOINT_DISABLE", "1");
        sandbox.set_env("AWS_EC2_METADATA_DISABLED", "true");
        let binary = needs.iter().find(|need| !need.contains('@')).unwrap_or(&"terraform");
        Some(Self { sandbox, binary: (*binary).to_owned() })
    }

    /// Runs [`Lab::binary`], whatever comes of it.
    pub fn try_terraform(&self, args: &[&str]) -> Run {
        let mut command = self.command(&self.binary);
        for name in ["init", "plan", "apply", "validate"] {
            command.env(format!("TF_CLI_ARGS_{name}"), "-no-color");
        }
        Run::of(command.env("TF_INPUT", "0").args(args))
    }

    #[track_caller]
    pub fn terraform(&self, args: &[&str]) -> Run {
        self.try_terraform(args).exits(0)
    }

    /// `init`, then `apply`.
    #[track_caller]
    pub fn deploy(&self, options: &[&str]) {
        self.terraform(&["init"]);
        self.terraform(&[&["apply", "-auto-approve"], options].concat());
    }

    /// The JSON of a plan, which is also saved as [`Lab::saved_plan`].
    #[track_caller]
    pub fn plan(&self, options: &[&str]) -> Value {
        let file = self.saved_plan();
        self.terraform(&[&["plan", "-out", &file], options].concat());
        self.terraform(&["show", "-json", &file]).json()
    }

    pub fn saved_plan(&self) -> String {
        self.outside("saved.tfplan").to_string_lossy().into_owned()
    }
}

impl Deref for Lab {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl DerefMut for Lab {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.sandbox
    }
}

/// What a plan does, sorted: `create a.b`, `delete+create a.b`, `forget a.b`, `import a.b`, `move a.b`.
pub fn actions(plan: &Value) -> Vec<String> {
    let mut found = Vec::new();
    for resource in plan["resource_changes"].as_array().into_iter().flatten() {
        let (address, change) = (resource["address"].as_str().unwrap(), &resource["change"]);
        let verbs: Vec<_> = change["actions"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        found.extend((verbs != ["no-op"] && verbs != ["read"]).then(|| format!("{} {address}", verbs.join("+"))));
        found.extend(change.get("importing").map(|_| format!("import {address}")));
        found.extend(resource.get("previous_address").map(|_| format!("move {address}")));
    }
    found.sort();
    found
}

/// Records that the running test cannot be done here. Under `CI=true` that is a failure.
pub fn skip<T>(reason: &str) -> Option<T> {
    let line = format!("{}: {reason}\n", thread::current().name().unwrap_or("a test"));
    assert!(env::var("CI").as_deref() != Ok("true"), "under CI=true a skip is a failure: {line}");
    match env::var_os("TFHOP_TEST_SKIPS") {
        Some(log) => fs::OpenOptions::new().append(true).open(log).unwrap().write_all(line.as_bytes()).unwrap(),
        // Written past the test harness, which hides what passing tests print.
        None => std::io::stderr().write_all(format!("skipped {line}").as_bytes()).unwrap(),
    }
    None
}
