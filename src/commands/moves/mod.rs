//! `tfhop moves`: finds the objects that a refactoring by hand would destroy and create again, and keeps them.

mod pairing;
mod search;
mod writing;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::bytes::Regex;
use serde_json::Value;

use self::pairing::{Candidate, Doubt};
use self::search::Search;
use super::reporting::describe;
use crate::base::error::{Error, Result};
use crate::model::{
    Address, Attribution, Command, Difference, FileChange, Finding, Kind, Level, PlannedAction, RootResult, Step,
    StepKind, Verdict, Verification,
};
use crate::project::{EntryModule, ModuleId, Overlay, Project};
use crate::rehearse::{Setup, Target};
use crate::report::Report;
use crate::secrets::Secrets;
use crate::steps::{self, Dialect, Feature, Style, blocks};
use crate::store::{Operation, Store};
use crate::terraform::plan::Action;

const RULE: &str = "tfhop/moves";
const CANDIDATES_SHOWN: usize = 4;

/// What one root gets.
#[derive(Default)]
struct Found {
    changes: Vec<FileChange>,
    findings: Vec<Finding>,
    steps: Vec<Step>,
    results: Vec<RootResult>,
    secrets: Secrets,
}

/// Without a store, nothing is written.
pub fn run(project: &Project, setup: &Setup, style: Style, store: Option<&Store>) -> Result<Report> {
    let mut entry_modules = EntryModule::all(project, setup.settings, &setup.overrides)?;
    entry_modules.retain(|entry_module| project.modules[entry_module.id].is_root);
    let targets = Target::open_all(
        project,
        &entry_modules.iter().map(|entry_module| entry_module.id).collect::<Vec<_>>(),
        setup,
    )?;
    if let Some((target, error)) = targets.iter().find_map(|target| Some((target, target.pulled.as_ref().err()?))) {
        return Err(Error::new(format!("cannot read the state of `{}`: {error}", target.label)));
    }
    if targets.iter().all(|target| target.state().is_none()) {
        return Err(Error::new(format!("no root in {} has a state", project.dir.display()))
            .hint("Moves are found by planning. Check DIR, --backend-config and --workspace."));
    }
    let mut report = Report {
        dry_run: store.is_none(),
        ..describe(Command::Moves, project, &entry_modules, setup.settings, &setup.overrides)
    };
    let (mut changes, mut results, mut secrets) = (Vec::new(), Vec::new(), Secrets::default());
    let by_root = targets.chunk_by(|a, b| a.root == b.root).collect();
    for found in setup.each(by_root, |targets| in_root(project, targets, style))? {
        changes.extend(found.changes);
        results.extend(found.results);
        secrets.extend(&found.secrets);
        report.findings.extend(found.findings);
        report.steps.extend(found.steps);
    }
    report.verification = Verification::of(results);
    report.show_code(project, changes.clone(), secrets);
    report.advise();
    if let Some(store) = store {
        crate::base::interrupt::check()?;
        store.commit(&Operation::of(Command::Moves), &changes)?;
        _ = store.save_report(&serde_json::to_vec(&report)?);
    }
    Ok(report)
}

fn in_root(project: &Project, targets: &[Target], style: Style) -> Result<Found> {
    let (root, mut found) = (targets[0].root, Found::default());
    let mut code = unprotected(project, root, &[]);
    let mut searches = Vec::new();
    for target in targets {
        match target.state() {
            Some(state) => searches.push(Search::run(project, target, state, &code)?),
            None => found.results.push(RootResult { notes: vec!["It has no state.".to_owned()], ..result(target) }),
        }
    }

    let own = steps::RewrittenModule::new(project, &project.modules[root], &[]);
    let dialect = Dialect::of(&targets[0].terraform);
    let as_blocks = style == Style::Blocks && dialect.has(Feature::Moved) && !searches.iter().any(|s| s.needs_commands);
    let (kind, file) = match as_blocks.then(|| writing::blocks(&searches)).flatten() {
        _ if searches.iter().all(|search| search.moves.is_empty()) => (StepKind::Moved, blocks::FILE_NAME),
        Some(wanted) => {
            let file = own.own_file(blocks::FILE_NAME);
            let text = blocks::update(file.text().as_deref(), &[], &wanted);
            found.changes.extend(file.set(text));
            if let Some((change, finding)) = own.require(&dialect.first_with(Feature::Moved)) {
                found.changes.extend(change);
                found.findings.push(finding);
            }
            // What is verified is what is written: the blocks, on the state as it is.
            code = unprotected(project, root, &found.changes);
            searches.iter_mut().try_for_each(|search| search.replan(&code, search.state))?;
            (StepKind::Moved, blocks::FILE_NAME)
        }
        None => {
            found.changes.extend(own.own_file(writing::SCRIPT).set(Some(writing::script(&searches))));
            (StepKind::CommandMv, writing::SCRIPT)
        }
    };

    for search in &searches {
        let step = |(from, to): (&Address, &Address)| Step {
            workspace: (searches.len() > 1).then(|| search.target.workspace.clone()),
            from: Some(from.to_string()),
            to: Some(to.to_string()),
            file: Some(project.relative(&search.target.dir.join(file))),
            ..Step::new(search.target.name.clone(), kind, RULE)
        };
        found.steps.extend(search.moves.iter().map(step));
        found.findings.extend(search.doubts.iter().map(|doubt| ambiguity(project, search, doubt)));
        found.results.push(judge(search));
        found.secrets.extend(&search.secrets);
    }
    Ok(found)
}

/// The code with `prevent_destroy` off, which would stop the very plans that show what needs a move.
fn unprotected(project: &Project, root: ModuleId, changes: &[FileChange]) -> Overlay {
    static PROTECTION: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\b(prevent_destroy"?\s*[=:]\s*"?)true\b"#).unwrap());
    let mut code = Overlay::of(changes);
    let modules = project.below(root).into_iter().map(|id| &project.modules[id]);
    for file in
        modules.filter(|module| module.ownership != crate::project::Ownership::Remote).flat_map(|module| &module.files)
    {
        let bytes = code.0.get(&file.path).cloned().flatten().unwrap_or_else(|| file.bytes.clone());
        if PROTECTION.is_match(&bytes) {
            code.0.insert(file.path.clone(), Some(PROTECTION.replace_all(&bytes, b"${1}false")[..].into()));
        }
    }
    code
}

fn result(target: &Target) -> RootResult {
    let terraform = Some(target.terraform.to_string());
    RootResult { root: target.name.clone(), label: target.label.clone(), terraform, ..RootResult::default() }
}

/// The refactoring has no baseline, so whatever the plan still does counts.
fn judge(search: &Search) -> RootResult {
    let mut result = RootResult { level: Level::Plan, verdict: Verdict::Clean, ..result(search.target) };
    let resources =
        search.plan.resource_changes.iter().map(|resource| (resource.address.to_string(), &resource.change));
    let outputs = search.plan.output_changes.iter().map(|(name, change)| (format!("output.{name}"), change));
    for (address, change) in resources.chain(outputs) {
        let is_output = address.starts_with("output.");
        let (action, verdict) = match change.action() {
            Some(Action::NoOp | Action::Read) => continue,
            Some(Action::Delete) if !is_output => (PlannedAction::Delete, Verdict::Destructive),
            Some(Action::Replace) => (PlannedAction::Replace, Verdict::Destructive),
            Some(Action::Create) => (PlannedAction::Create, Verdict::Changed),
            Some(Action::Forget) => (PlannedAction::Forget, Verdict::Changed),
            Some(Action::Update | Action::Delete) => (PlannedAction::Update, Verdict::Changed),
            None => (PlannedAction::Update, Verdict::Failed),
        };
        result.verdict = result.verdict.max(verdict);
        let reason = Some("No move explains this.".to_owned());
        result.differences.push(Difference { reason, ..Difference::new(address, action, Attribution::Upgrade) });
    }
    result
}

fn ambiguity(project: &Project, search: &Search, doubt: &Doubt) -> Finding {
    let shown = |path: &str, json: &str| {
        let is_secret = path.split('.').any(Secrets::is_secret_name)
            || serde_json::from_str::<Value>(json).is_ok_and(|value| search.secrets.are_in(&value));
        if is_secret { Secrets::MASK.to_owned() } else { json.chars().take(80).collect() }
    };
    let describe = |Candidate { to, differences }: &Candidate| {
        let difference = |(path, old, new): &(String, Option<String>, String)| {
            format!("{path} {} → {}", old.as_ref().map_or("unset".to_owned(), |old| shown(path, old)), shown(path, new))
        };
        match differences.iter().take(CANDIDATES_SHOWN).map(difference).collect::<Vec<_>>().join(", ") {
            listed if listed.is_empty() => format!("{to} (no known value differs)"),
            listed => format!("{to} ({listed})"),
        }
    };
    let candidates: Vec<_> = doubt.candidates.iter().take(CANDIDATES_SHOWN).map(describe).collect();
    let message = format!(
        "{} would be destroyed. It may be {}. If so, write the `moved` block by hand and run `tfhop moves` again.",
        doubt.from,
        candidates.join(" or ")
    );
    let likeliest = &doubt.candidates[0].to;
    let modules: BTreeMap<_, _> = project.tree(search.target.root).into_iter().collect();
    let module = modules.get(&likeliest.module.names()).map(|&id| &project.modules[id]);
    let place = module.and_then(|module| steps::resources(module).remove(&likeliest.block()));
    let (file, line) = place.unwrap_or((&search.target.name, 1));
    Finding::new(RULE, Kind::Manual, file, line, likeliest.block().as_str(), search.secrets.scrub(&message))
}
