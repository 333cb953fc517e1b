//! Findings on calls of modules that tfhop reads but may not edit, or cannot read at all.

use foldhash::HashMap;

use super::draft::Draft;
use super::note::Note;
use crate::hcl::ItemId;
use crate::model::{Constraint, Kind};
use crate::project::{Call, Module, ModuleId, Ownership, Project};
use crate::rules::Catalog;

const RULE: &str = "tfhop/module";
const SHOWN: usize = 3;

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
            declared.filter(|declared| Constraint::parse(&declared.text).is_ok_and(|allowed| !allowed.allows(&hop.to)));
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
                _ => (Kind::Manual, format!("`{}` must change", draft.address())),
            });
        }
    }
    found
}

/// The finding for one call, which sums up the obstacles in every module below it.
pub fn note(
    project: &Project,
    call: &Call,
    at: ItemId,
    obstacles: &HashMap<ModuleId, Vec<(Kind, String)>>,
) -> Option<Note> {
    let unread = |call: &Call| {
        let hint = if call.source.starts_with('.') {
            "its directory does not exist"
        } else {
            "run `terraform init` first to download it"
        };
        format!("module \"{}\" could not be read, so it was not checked ({hint})", call.name)
    };
    let Some(target) = call.target else {
        return Some(Note::new(RULE, Kind::Review, at, format!("The {}.", unread(call))));
    };
    let advice = match project.modules[target].ownership {
        Ownership::Local => return None,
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
