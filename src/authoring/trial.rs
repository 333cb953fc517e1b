//! Runs the engine on a few files, and then on its own result.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;

use crate::base::diff::{Side, unified};
use crate::base::error::Result;
use crate::model::module_source::with_reference;
use crate::model::{
    BlockAddress, CallStep, Expected, Finding, Handover, Kind, ModuleId, ModuleSource, MovedInstance, SourceKind,
    StateExpressions, WantedAction,
};
use crate::project::record::Start;
use crate::project::{Call, LoadOptions, Ownership, Project};
use crate::rewrite::{self, Outcome, Request};
use crate::rules::{Dependency, Hop, ModuleHop, MovedCall, is_module};
use crate::schema::interface::ROOT;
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
    /// The rules that fired with no finding, and only asked for a step or declared a difference.
    silent: BTreeSet<String>,
    /// The new address of each resource that changed its type.
    pub retyped: BTreeMap<BlockAddress, BlockAddress>,
    pub parses: bool,
    /// A file name and a message for each result that does not parse or that a second run changes.
    pub faults: Vec<(String, String)>,
}

impl Trial {
    pub fn run(provider: &Arc<Dependency>, from: &Version, to: &Version, before: Files) -> Result<Self> {
        let upgrade = |files: &Files, done: Option<&Version>| -> Result<(Project, Outcome, Files)> {
            let scratch = Scratch::new()?;
            files.iter().try_for_each(|(name, text)| scratch.write(name, text).map(drop))?;
            let project = Project::load(scratch.path(), &LoadOptions::default())?;
            let start = Start::new(from.clone(), done.cloned());
            let local = (0..project.modules.len()).filter(|&id| project.modules[id].ownership == Ownership::Local);
            let modules = local.map(|id| (id, start.clone())).collect();
            let mut request = Request::default();
            if is_module(&provider.name) {
                let calls = moved_calls(&project, provider, (from, to), done.is_some());
                request.module_hops.push(ModuleHop {
                    dependency: provider.clone(),
                    to: to.clone(),
                    interface: None,
                    calls,
                });
            } else {
                request.hops.push(Hop { provider: provider.clone(), to: to.clone(), exact: false, modules });
            }
            let outcome = rewrite::run(&project, &request);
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
                WantedAction::Forget { .. } => return format!("step {}: forgotten", step.from),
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
        let (mut steps, mut silent) = (Vec::from_iter(steps), BTreeSet::new());
        for (name, call) in outcome.modules.values().flat_map(|module| &module.calls) {
            steps.extend(call.steps.iter().flat_map(|step| describe_step(name, step)));
            steps.extend(call.expected.iter().map(|Expected { difference, .. }| {
                let parts = [difference.resource.clone().unwrap_or_default(), difference.path.dotted()];
                format!("expect module.{name}.{}", parts.join(" ").trim_end())
            }));
            silent.extend(
                call.steps.iter().map(|step| &step.rule).chain(call.expected.iter().map(|it| &it.rule)).cloned(),
            );
        }
        Ok(Self { steps, silent, retyped, findings: outcome.findings, before, after, parses, faults })
    }

    /// The ids of the rules that did anything.
    pub fn fired(&self) -> BTreeSet<&str> {
        self.findings.iter().map(|finding| &finding.rule).chain(&self.silent).map(String::as_str).collect()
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

/// Every call of the module. After a first run, that is every call which it has moved.
fn moved_calls(
    project: &Project,
    module: &Dependency,
    (from, to): (&Version, &Version),
    is_done: bool,
) -> Vec<MovedCall> {
    let moved = |id: ModuleId, call: &Call| {
        let source = ModuleSource::parse(&call.source).filter(|source| module.addresses.contains(&source.package))?;
        let (version, reference) = (to.to_string(), format!("v{to}"));
        let is_registry = source.kind == SourceKind::Registry;
        let has_moved = call.version.as_ref() == Some(&version) || source.reference.as_ref() == Some(&reference);
        Some(MovedCall {
            module: id,
            name: call.name.clone(),
            submodule: if source.subdirectory.is_empty() { ROOT.to_owned() } else { source.subdirectory },
            from: from.clone(),
            source: (!is_registry).then(|| with_reference(&call.source, &reference)),
            version: is_registry.then_some(version),
            is_done: is_done && has_moved,
        })
    };
    let calls = project.modules.iter().enumerate().flat_map(|(id, own)| own.calls.iter().map(move |call| (id, call)));
    calls.filter_map(|(id, call)| moved(id, call)).collect()
}

/// A line for each instance that the code shows, or else one for the resource.
fn describe_step(call: &str, step: &CallStep) -> Vec<String> {
    let CallStep { from, expressions: StateExpressions { key, call_key, exists, import_id, for_each }, .. } = step;
    let Some(to) = &step.to else { return vec![format!("step module.{call}.{from}: forgotten")] };
    let from_state = [("for each of", for_each), ("if", exists), ("imported as", import_id)];
    let of_keys = [("key", key), ("call key", call_key)].into_iter().filter(|_| step.instances.is_none());
    let details = of_keys.chain(from_state).filter_map(|(what, text)| Some(format!("; {what} {}", text.as_ref()?)));
    let how = if import_id.is_none() {
        "moved"
    } else if step.keep {
        "kept"
    } else {
        "forgotten"
    };
    let how = String::from_iter(std::iter::once(how.to_owned()).chain(details));
    let whole = [MovedInstance { from: None, to: None, call: None }];
    let line = |instance: &MovedInstance| {
        let [old, new, own] = [&instance.from, &instance.to, &instance.call]
            .map(|key| key.as_ref().map(|key| format!("[{key}]")).unwrap_or_default());
        format!("step module.{call}.{from}{old} -> module.{call}{own}.{to}{new}: {how}")
    };
    step.instances.as_deref().unwrap_or(&whole).iter().map(line).collect()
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
