//! Runs the engine on a few files, and then on its own result.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;

use crate::base::diff::{Side, unified};
use crate::base::error::Result;
use crate::model::{BlockAddress, Finding, Handover, Kind, WantedAction};
use crate::project::record::Start;
use crate::project::{LoadOptions, Ownership, Project};
use crate::rewrite::{self, Outcome, Request};
use crate::rules::{Hop, Provider};
use crate::terraform::Scratch;

/// A value of any type that is not known until apply. It passes all of a provider's validators.
pub const UNKNOWN_VALUE: &str = "jsondecode(timestamp())";

/// The text of each file, by its relative path with `/`.
pub type Files = BTreeMap<String, String>;

pub struct Trial {
    pub before: Files,
    pub after: Files,
    pub findings: Vec<Finding>,
    /// A line for each wanted state step.
    steps: Vec<String>,
    /// The new address of each resource that changed its type.
    pub retyped: BTreeMap<BlockAddress, BlockAddress>,
    pub parses: bool,
    /// A file name and a message for each result that does not parse or that a second run changes.
    pub faults: Vec<(String, String)>,
}

impl Trial {
    pub fn run(provider: &Arc<Provider>, from: &Version, to: &Version, before: Files) -> Result<Self> {
        let upgrade = |files: &Files, done: Option<&Version>| -> Result<(Project, Outcome, Files)> {
            let scratch = Scratch::new()?;
            files.iter().try_for_each(|(name, text)| scratch.write(name, text).map(drop))?;
            let project = Project::load(scratch.path(), &LoadOptions::default())?;
            let start = Start::new(from.clone(), done.cloned());
            let local = (0..project.modules.len()).filter(|&id| project.modules[id].ownership == Ownership::Local);
            let modules = local.map(|id| (id, start.clone())).collect();
            let hop = Hop { provider: provider.clone(), to: to.clone(), exact: false, modules };
            let outcome = rewrite::run(&project, &Request { hops: vec![hop], ..Request::default() });
            let mut files = files.clone();
            for change in outcome.files.iter().filter(|change| change.path.starts_with(&project.dir)) {
                let name = project.relative(&change.path);
                match &change.after {
                    Some(bytes) => files.insert(name, String::from_utf8_lossy(bytes).into_owned()),
                    None => files.remove(&name),
                };
            }
            Ok((project, outcome, files))
        };
        let (_, outcome, after) = upgrade(&before, None)?;
        let (project, _, again) = upgrade(&after, Some(to))?;

        let mut faults = Vec::new();
        for file in project.modules.iter().flat_map(|module| &module.files) {
            if let Some(error) = file.error() {
                faults.push((file.name.clone(), format!("line {} does not parse: {error}", error.line)));
            }
        }
        let parses = faults.is_empty();
        faults
            .extend(differences(&after, &again).map(|(name, diff)| (name, format!("a second run edits it:\n{diff}"))));
        let steps = outcome.modules.values().flat_map(|module| &module.steps).map(|step| {
            let (how, id) = match step.action {
                WantedAction::Retype { handover: Handover::Moved, .. } => ("moved", None),
                WantedAction::Retype { handover: Handover::Type, .. } => ("type changed in state", None),
                WantedAction::Retype { .. } => ("forgotten, and imported as ", Some(&*step.import_id)),
                WantedAction::Extract { .. } => ("imported as ", Some(&*step.import_id)),
            };
            format!("step {} -> {}: {how}{}", step.from, step.to, id.unwrap_or_default())
        });
        let all = outcome.modules.values().flat_map(|module| &module.steps);
        let retypes = all.filter(|step| matches!(step.action, WantedAction::Retype { .. }));
        let retyped = retypes.map(|step| (step.from.clone(), step.to.clone())).collect();
        Ok(Self { steps: steps.collect(), retyped, findings: outcome.findings, before, after, parses, faults })
    }

    /// The findings and state steps. Lines and messages are left out, so that rewording a rule breaks no fixture.
    pub fn summary(&self) -> String {
        let findings = self
            .findings
            .iter()
            .filter_map(|finding| Some(format!("{} {}: {}", label(finding)?, finding.address, finding.rule)));
        let lines: BTreeSet<_> = findings.chain(self.steps.iter().cloned()).collect();
        lines.into_iter().map(|line| line + "\n").collect()
    }
}

/// The word for a finding that needs a reader. `None` for a plain rewrite.
pub fn label(finding: &Finding) -> Option<&'static str> {
    match finding.kind {
        Kind::Rewritten => None,
        Kind::Review => Some("review"),
        Kind::Manual => Some("manual"),
    }
}

/// Each file that differs, with a unified diff.
pub fn differences<'a>(old: &'a Files, new: &'a Files) -> impl Iterator<Item = (String, String)> + 'a {
    let names = old.keys().chain(new.keys().filter(|name| !old.contains_key(*name)));
    names.filter(|name| old.get(*name) != new.get(*name)).map(move |name| {
        let [old, new] = [old, new].map(|files| files.get(name).map_or("", String::as_str));
        let [old, new] = [old, new].map(|text| text.split('\n').collect::<Vec<_>>());
        (name.clone(), unified(Side { lines: &old, shown: &old }, Side { lines: &new, shown: &new }))
    })
}
