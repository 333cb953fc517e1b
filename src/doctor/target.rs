//! What keeps a root from a provider version: a module that forbids it, and types in the state that it lacks.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use super::{CheckContext, Goal, listed, quoted};
use crate::model::provider_address::short;
use crate::model::{Constraint, Finding, Kind, Mode, VersionSpec};
use crate::project::Ownership;
use crate::rules::{Library, Operation};
use crate::schema::{ChangeKind, Subject};

/// The resource types that packs list as removed. A provider's packs are read once, when first asked for.
pub struct Retired {
    rules: Vec<PathBuf>,
    by_provider: Mutex<HashMap<String, Arc<HashMap<String, Retirement>>>>,
}

struct Retirement {
    major: u64,
    has_successor: bool,
}

impl Retired {
    pub fn new(rules: &[PathBuf]) -> Self {
        Self { rules: rules.to_vec(), by_provider: Mutex::default() }
    }

    /// Packs that do not load are reported by whatever command needs their rules.
    fn of(&self, address: &str) -> Arc<HashMap<String, Retirement>> {
        let load = || {
            let provider = Library::open(&self.rules).ok()?.find(address)?.load().ok()?;
            let rules = provider.packs.iter().flat_map(|pack| &pack.rules);
            let retypes = rules.filter(|rule| matches!(rule.operation, Operation::Retype(_)));
            let retyped: HashSet<_> = retypes.map(|rule| &rule.type_name).collect();
            let changes = provider.packs.iter().flat_map(|pack| pack.changes.iter().map(|change| (pack.major, change)));
            let removed = changes.filter(|(_, change)| {
                change.subject == Subject::Resource && change.path.is_empty() && change.kind == ChangeKind::Removed
            });
            let entry = |(major, change): (u64, &crate::schema::Change)| {
                (change.type_name.clone(), Retirement { major, has_successor: retyped.contains(&change.type_name) })
            };
            Some(removed.map(entry).collect())
        };
        let mut known = self.by_provider.lock().unwrap_or_else(PoisonError::into_inner);
        known.entry(address.to_owned()).or_insert_with(|| Arc::new(load().unwrap_or_default())).clone()
    }
}

pub fn check(context: &CheckContext) -> Vec<Finding> {
    context
        .goals
        .iter()
        .flat_map(|goal| [forbidding_modules(context, goal), lacking_types(context, goal)])
        .flatten()
        .collect()
}

fn forbidding_modules(context: &CheckContext, goal: &Goal) -> Vec<Finding> {
    let allows = |constraint: &Constraint| match &goal.to {
        VersionSpec::Exact(version) => constraint.allows(version),
        VersionSpec::Newest { major, .. } => constraint.last_major().is_none_or(|last| last >= *major),
    };
    let mut findings = Vec::new();
    for (_, module) in context.modules().into_iter().filter(|(_, module)| module.ownership != Ownership::Local) {
        for required in module.providers.iter().filter(|required| required.is_any_of(&goal.addresses)) {
            let forbids = |text: &str| Constraint::parse(text).is_ok_and(|constraint| !allows(&constraint));
            let Some(declared) = required.constraints.iter().find(|declared| forbids(&declared.text)) else { continue };
            // The nearest call that the user can edit.
            let mut link = module.callers.first();
            for _ in 0..context.project.modules.len() {
                let caller = link.map(|&(id, _)| &context.project.modules[id]);
                link = caller
                    .filter(|caller| caller.ownership == Ownership::Remote)
                    .and_then(|c| c.callers.first())
                    .or(link);
            }
            let Some(&(caller, call)) = link else { continue };
            let caller = &context.project.modules[caller];
            let call = &caller.calls[call];
            let fix = match module.ownership {
                Ownership::Remote => format!(
                    "Change the call's `version` or `ref` to a release that allows it (`tfhop status` names the first \
                     one in a registry), then run {}",
                    context.command("get -update")
                ),
                _ => format!("Upgrade it too, with `tfhop upgrade {}`", quoted(&context.project.relative(&module.dir))),
            };
            let message = format!(
                "This module requires {} \"{}\" ({}:{}), which forbids {}, so `init` finds no release. {fix}.",
                required.source, declared.text, module.files[declared.file].name, declared.line, goal.to
            );
            let spot = (caller.files[call.file].name.clone(), call.line, format!("module.{}", call.name));
            findings.push(context.finding("module-constraint", Kind::Manual, spot, message));
        }
    }
    findings
}

fn lacking_types(context: &CheckContext, goal: &Goal) -> Vec<Finding> {
    let (Some(state), Some(address)) = (context.target.state(), goal.addresses.first()) else { return Vec::new() };
    let is_its = |source: String| goal.addresses.iter().any(|address| address == short(&source));
    let resources =
        state.resources.iter().filter(|r| r.mode == Mode::Managed && r.provider_source().is_some_and(is_its));
    let resources: Vec<_> = resources.collect();
    if resources.is_empty() {
        return Vec::new();
    }
    let (retired, major) = (context.retired.of(address), goal.to.lowest().major);
    let edited: HashSet<_> = context.edits.iter().map(|edit| edit.address.without_keys()).collect();
    let mut groups: BTreeMap<_, BTreeSet<String>> = BTreeMap::new();
    for resource in resources {
        if let Some(retirement) = retired.get(&resource.type_name).filter(|retirement| retirement.major <= major) {
            let address = resource.address(None);
            let way = (edited.contains(&address.without_keys()), goal.is_ahead && retirement.has_successor);
            groups.entry(way).or_default().insert(address.to_string());
        }
    }
    let finding = |((is_edited, will_be), addresses): ((bool, bool), BTreeSet<String>)| {
        let addresses = Vec::from_iter(addresses);
        let (kind, fix) = if is_edited {
            (Kind::Review, "The edit for that is recorded: run `tfhop state apply`.".to_owned())
        } else if will_be {
            (Kind::Review, "`tfhop upgrade` writes their successors and the state edit.".to_owned())
        } else {
            let words: Vec<_> = addresses.iter().map(|address| quoted(address)).collect();
            let command = context.command(&format!("state rm {}", words.join(" ")));
            (Kind::Manual, format!("Destroy them with the old provider first, or back the state up and run {command}."))
        };
        let message = format!(
            "{address} {} lacks the types of {}, which {} holds. Every plan then fails with \"no schema available\", \
             and a `removed` block does not help. {fix}",
            goal.to,
            listed(&addresses),
            context.state_name()
        );
        context.finding("removed-type", kind, CheckContext::setting(context.root(), &["required_providers"]), message)
    };
    groups.into_iter().map(finding).collect()
}
