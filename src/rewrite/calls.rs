//! Findings on calls of modules that tfhop reads but may not edit, or cannot read at all.

use foldhash::HashMap;

use super::contract::CallJudgement;
use super::draft::Draft;
use super::note::Note;
use crate::hcl::ItemId;
use crate::model::Kind;
use crate::project::{Call, Module, ModuleId, Ownership, Project};
use crate::rules::Catalog;

pub const RULE: &str = "tfhop/module";
const MUST_CHANGE: &str = "must change";
const SHOWN: usize = 3;

/// For each module that is only read, its [`obstacles`].
pub type Obstacles = HashMap<ModuleId, Vec<(Kind, String)>>;

/// What the upgrade would have to change, or may break, in a module that tfhop only reads.
pub fn obstacles<'d>(
    module: &Module,
    drafts: impl Iterator<Item = &'d Draft<'d>>,
    catalogs: &[Catalog],
) -> Vec<(Kind, String)> {
    let mut found = Vec::new();
    for hop in catalogs.iter().map(|catalog| catalog.hop) {
        let declared = module.required(&hop.provider.addresses).flat_map(|required| &required.constraints);
        let forbidding =
            declared.filter(|declared| declared.constraint().is_some_and(|allowed| !allowed.allows(&hop.to)));
        found.extend(
            forbidding.map(|declared| (Kind::Manual, format!("it requires {} `{}`", hop.provider.name, declared.text))),
        );
    }
    found.extend(
        module
            .files
            .iter()
            .filter(|file| file.error().is_some())
            .map(|file| (Kind::Review, format!("{} does not parse", file.name))),
    );
    for draft in drafts {
        for note in draft.notes.iter().map(|note| &note.finding) {
            let subject = note
                .path
                .as_ref()
                .map_or_else(|| format!("`{}`", draft.address()), |path| format!("`{path}` of `{}`", draft.address()));
            found.push(match note.kind {
                Kind::Review if note.pinned => (Kind::Review, format!("{subject} gets a new default")),
                Kind::Review if !draft.is_changed => (Kind::Review, format!("{subject} is affected")),
                _ => (Kind::Manual, format!("`{}` {MUST_CHANGE}", draft.address())),
            });
        }
    }
    found
}

/// The findings for one call: those of its judgement, and what the `obstacles` add to them.
pub fn notes(
    project: &Project,
    call: &Call,
    at: ItemId,
    judged: Option<&CallJudgement>,
    obstacles: Option<&Obstacles>,
) -> Vec<Note> {
    let given =
        judged.into_iter().flat_map(|judged| &judged.notes).map(|(kind, text)| Note::new(RULE, *kind, at, text));
    let summary = obstacles.and_then(|obstacles| match judged.and_then(|judged| judged.works) {
        None => summary(project, call, at, obstacles, false),
        Some(true) => call.target.and_then(|_| summary(project, call, at, obstacles, true)),
        Some(false) => None,
    });
    given.chain(summary).collect()
}

/// Sums up the obstacles in every module below a call. In a release that `works`, they only call for a look.
fn summary(project: &Project, call: &Call, at: ItemId, obstacles: &Obstacles, works: bool) -> Option<Note> {
    let hint = |call: &Call| match (call.source.starts_with('.'), call.is_unit_source()) {
        (true, _) => "its directory does not exist",
        (false, true) => "only a verified run downloads it",
        (false, false) => "run `terraform init` first to download it",
    };
    let unread =
        |call: &Call| format!("module \"{}\" could not be read, so it was not checked ({})", call.name, hint(call));
    let Some(target) = call.target else {
        // Without the call's name, a report can say this once for all calls.
        let message = format!("This module could not be read, so it was not checked ({}).", hint(call));
        return Some(Note::new(RULE, Kind::Review, at, message));
    };
    let advice = match project.modules[target].ownership {
        Ownership::Local => return None,
        Ownership::Remote if works => "The plan shows whether it does",
        Ownership::Remote => "Move to a release of it that supports the new version",
        Ownership::Protected => "It is ignored, excluded or outside the repository, so upgrade it there",
    };
    let mut found: Vec<(Kind, String)> = Vec::new();
    for (_, id) in project.tree(target) {
        found.extend(obstacles.get(&id).into_iter().flatten().cloned());
        found.extend(
            project.modules[id]
                .calls
                .iter()
                .filter(|call| call.target.is_none())
                .map(|call| (Kind::Review, unread(call))),
        );
    }
    for (kind, reason) in found.iter_mut().filter(|_| works) {
        (*kind, *reason) = (Kind::Review, reason.replace(MUST_CHANGE, "is affected"));
    }
    let kind = found.iter().map(|(kind, _)| *kind).max()?;
    let mut reasons: Vec<&str> = Vec::new();
    for (_, reason) in found.iter().filter(|(of, _)| *of == kind) {
        reasons.extend(Some(reason.as_str()).filter(|reason| !reasons.contains(reason)));
    }
    let more = if reasons.len() > SHOWN { format!("; and {} more", reasons.len() - SHOWN) } else { String::new() };
    let effect = if kind == Kind::Manual { "blocks the upgrade" } else { "may behave differently after the upgrade" };
    reasons.truncate(SHOWN);
    Some(Note::new(RULE, kind, at, format!("This module {effect}: {}{more}. {advice}.", reasons.join("; "))))
}
