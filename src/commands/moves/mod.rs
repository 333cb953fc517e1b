//! `tfhop moves`: finds the objects that a refactoring by hand would destroy and create again, and keeps them.

mod results;
mod search;
mod writing;

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::bytes::Regex;

use self::results::{RULE, ambiguity, empty_result, judge};
use self::search::Search;
use super::invocation::{Invocation, open_targets};
use super::reporting::{self, describe, next_actions, other_states, sharing_roots, show_code};
use crate::base::error::{Error, Result};
use crate::base::interrupt;
use crate::model::{Address, Command, FileChange, Finding, RootResult, Step, StepKind, Verification};
use crate::project::{EntryModule, ModuleId, Overlay, Ownership, Project};
use crate::rehearse::Target;
use crate::report::{Report, Unplanned};
use crate::secrets::Secrets;
use crate::steps::{self, Dialect, Feature, Style, blocks};
use crate::store::{Operation, Store};

/// The moves of one root, with their verification.
#[derive(Default)]
struct Found {
    changes: Vec<FileChange>,
    findings: Vec<Finding>,
    steps: Vec<Step>,
    results: Vec<RootResult>,
    secrets: Secrets,
}

pub fn run(invocation: &Invocation, style: Style, dry_run: bool) -> Result<Report> {
    let store = if dry_run { Store::open(&invocation.dir)? } else { invocation.lock_store()? };
    let (project, settings) = &invocation.load()?;
    let setup = invocation.setup(settings);
    let mut roots = EntryModule::all(project, settings, &setup.overrides)?;
    roots.retain(|entry| project.modules[entry.id].is_root);
    let targets = open_targets(project, &roots, &setup)?;
    if let Some((target, error)) = targets.iter().find_map(|target| Some((target, target.pulled.as_ref().err()?))) {
        return Err(Error::new(format!("cannot read the state of `{}`: {error}", target.label)));
    }
    if targets.iter().all(|target| target.state().is_none()) {
        return Err(Error::new(format!("no root in {} has a state", project.dir.display()))
            .hint("Moves are found by planning. Check DIR, --backend-config and --workspace."));
    }

    let mut report = Report { dry_run, ..describe(Command::Moves, project, &roots, settings, &setup.overrides) };
    let (mut changes, mut results, mut secrets) = (Vec::new(), Vec::new(), Secrets::default());
    let by_root = targets.chunk_by(|a, b| a.root == b.root).collect();
    for found in setup.each(by_root, |targets| in_root(project, targets, style))? {
        changes.extend(found.changes);
        results.extend(found.results);
        secrets.extend(&found.secrets);
        report.findings.extend(found.findings);
        report.steps.extend(found.steps);
    }
    report.unplanned = other_states(&targets, &setup)?;
    let sharing = sharing_roots(project, refactored(project, &report.steps), roots.iter().map(|root| root.id))?;
    // The moves are written into this run's roots, so the others still plan to destroy what was moved.
    report.unplanned.extend(sharing.into_iter().map(|other| Unplanned { narrowed: false, ..other }));
    report.verification = Verification::of(results);
    show_code(&mut report, project, &changes, secrets);
    report.actions = next_actions(&report);

    if !dry_run {
        interrupt::check()?;
        store.commit(&Operation::of(Command::Moves), &changes)?;
        _ = reporting::save(&store, &report);
    }
    Ok(report)
}

/// The called modules within which something moved: for each step, the deepest that holds both of its addresses.
fn refactored(project: &Project, steps: &[Step]) -> BTreeSet<ModuleId> {
    let module_of = |step: &Step| {
        let root = project.roots().find(|&id| project.relative(&project.modules[id].dir) == step.root)?;
        let (from, to) = (step.from.as_ref()?.parse::<Address>().ok()?, step.to.as_ref()?.parse::<Address>().ok()?);
        let mut shared = from.module.0.iter().zip(&to.module.0).take_while(|(from, to)| from == to);
        shared.try_fold(project.sources_of(root).next().unwrap_or(root), |id, (call, _)| {
            project.modules[id].calls.iter().find(|declared| declared.name == call.name)?.target
        })
    };
    steps.iter().filter_map(module_of).collect()
}

/// Finds the moves in each state of one root, and writes them as blocks or else as a script.
fn in_root(project: &Project, targets: &[Target], style: Style) -> Result<Found> {
    let (root, mut found) = (targets[0].root, Found::default());
    let mut code = unprotected(project, root, &[]);
    let mut searches = Vec::new();
    for target in targets {
        match target.state() {
            Some(state) => searches.push(Search::run(project, target, state, &code)?),
            None => {
                found.results.push(RootResult { notes: vec!["It has no state.".to_owned()], ..empty_result(target) })
            }
        }
    }

    let own = steps::RewrittenModule::new(project, &project.modules[root], &[]);
    let dialect = Dialect::of(&targets[0].terraform);
    let as_blocks = style == Style::Blocks && dialect.has(Feature::Moved) && !searches.iter().any(|s| s.needs_commands);
    let (kind, file) = match as_blocks.then(|| writing::blocks(&searches)).flatten() {
        _ if searches.iter().all(|search| search.moves.is_empty()) => (StepKind::Moved, blocks::file_name(own.module)),
        Some(wanted) => {
            let file = own.own_file(blocks::file_name(own.module));
            let text = blocks::update(file.text().as_deref(), &[], &wanted);
            found.changes.extend(file.set(text));
            if let Some((change, finding)) = own.require(&dialect.first_with(Feature::Moved)) {
                found.changes.extend(change);
                found.findings.push(finding);
            }
            // What is verified is what is written: the blocks, on the state as it is.
            code = unprotected(project, root, &found.changes);
            searches.iter_mut().try_for_each(|search| search.replan(&code, search.state))?;
            (StepKind::Moved, blocks::file_name(own.module))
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
    let own = modules.filter(|module| module.ownership != Ownership::Remote);
    for file in own.flat_map(|module| &module.files) {
        let bytes = code.0.get(&file.path).cloned().flatten().unwrap_or_else(|| file.bytes.clone());
        if PROTECTION.is_match(&bytes) {
            code.0.insert(file.path.clone(), Some(PROTECTION.replace_all(&bytes, b"${1}false")[..].into()));
        }
    }
    code
}
