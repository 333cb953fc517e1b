//! A private root module in which one version of a provider plans without a cloud.

use std::time::Duration;

use semver::Version;
use serde::Deserialize;

use super::setup::Offline;
use crate::authoring::sketch::requirement;
use crate::base::error::Result;
use crate::model::provider_address::type_of;
use crate::terraform::{Diagnostic, Options, Plan, Scratch, Session, Terraform};

const PLAN_LIMIT: Duration = Duration::from_secs(15 * 60);
const PLAN_FILE: &str = "probe.tfplan";

pub struct OfflineRoot {
    pub scratch: Scratch,
    pub session: Session,
}

/// One run of `plan`.
pub struct Attempt {
    /// Terraform saves what it could plan, unless the code did not even validate.
    pub plan: Option<Plan>,
    pub errors: Vec<Diagnostic>,
    /// The provider crashed, so resources without an error may be missing from the plan too.
    pub is_cut_off: bool,
}

impl OfflineRoot {
    /// `files` are there for `init`, by name and text.
    pub fn new(
        terraform: &Terraform,
        (address, version): (&str, &Version),
        offline: &Offline,
        files: impl IntoIterator<Item = (String, String)>,
    ) -> Result<Self> {
        let scratch = Scratch::new()?;
        let provider = format!("provider \"{}\" {{\n{}\n}}\n", type_of(address), offline.config);
        scratch.write("setup.tf", requirement(address, Some(version)) + &provider)?;
        files.into_iter().try_for_each(|(name, text)| scratch.write(name, text).map(drop))?;
        let mut session = Session::new(terraform, &Options::default(), address, scratch.path());
        session.init(&["-backend=false"])?;
        session.options = Options { env: offline.env.clone(), timeout: PLAN_LIMIT, ..Options::default() };
        Ok(Self { scratch, session })
    }

    /// After a crash, only the resources that may have caused it have an error. `one_by_one` narrows those to one.
    pub fn plan(&self, one_by_one: bool) -> Result<Attempt> {
        #[derive(Deserialize)]
        struct Line {
            diagnostic: Diagnostic,
        }
        let file = self.scratch.path().join(PLAN_FILE);
        _ = std::fs::remove_file(&file);
        let out = format!("-out={PLAN_FILE}");
        let parallelism = if one_by_one { "-parallelism=1" } else { "-parallelism=10" };
        let output = self.session.attempt("plan", &["-json", "-lock=false", "-refresh=false", parallelism, &out])?;
        let lines = output.stdout.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok());
        let mut errors: Vec<_> = lines.map(|line: Line| line.diagnostic).filter(Diagnostic::is_error).collect();
        if !file.exists() && errors.is_empty() {
            return Err(self.session.failure("plan", &output).into());
        }
        let is_cut_off = errors.iter().any(Diagnostic::is_cut_off);
        // Terraform validates each resource again before it plans it, so those after a crash fail at that call. Of
        // these, all but the first few are cancelled.
        let was_planning = |error: &Diagnostic| error.is_cut_off() && error.detail.contains("PlanResourceChange");
        let crashed_in_plan = errors.iter().any(was_planning);
        errors.retain(|error| match crashed_in_plan {
            _ if !error.is_cut_off() => true,
            true => was_planning(error),
            false => error.summary != "Request cancelled",
        });
        let shown = file.exists().then(|| self.session.run("show", &["-json", PLAN_FILE])).transpose()?;
        let plan = shown.map(|json| Plan::parse(&json, "the probe's plan")).transpose()?;
        Ok(Attempt { plan, errors, is_cut_off })
    }
}

impl Diagnostic {
    /// Whether the provider had crashed before it could answer.
    pub fn is_cut_off(&self) -> bool {
        is_cut_off(&self.summary)
    }
}

pub fn is_cut_off(summary: &str) -> bool {
    ["Plugin did not respond", "Request cancelled", "Plugin error"].contains(&summary)
}
