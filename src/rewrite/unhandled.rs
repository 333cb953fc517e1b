//! The safety net: every use of a listed schema change that the rules left becomes a finding.

use std::fmt::{self, Arguments, Display};

use super::context::BlockContext;
use super::draft::Draft;
use super::nested;
use super::note::Note;
use crate::hcl::ItemId;
use crate::model::{AttributePath, Kind};
use crate::project::provider_of;
use crate::rules::{Collection, Operation, Pack, Rule, SetValue, WatchedChange};
use crate::schema::{ChangeKind, Subject};

pub const UNHANDLED: &str = "tfhop/unhandled-change";

pub struct UnhandledCheck<'n, 's, 'a> {
    pub context: BlockContext<'s, 'a>,
    pub pack: &'a Pack,
    /// All rules of the block's type, and those that a comment switched off.
    pub rules: &'n [&'a Rule],
    pub ignored: &'n [&'a Rule],
    /// The module has taken this hop before.
    pub is_repeat: bool,
}

impl<'a> UnhandledCheck<'_, '_, 'a> {
    pub fn check(&self, draft: &mut Draft<'a>, watch: &WatchedChange<'a>) {
        let (change, path) = (watch.change, &watch.change.path[..]);
        let is_later = watch.due.as_ref().is_some_and(|due| due > self.context.target());
        if self.ignored.iter().any(|rule| rule.covers(path)) || is_later {
            return;
        }
        let mut own_rules = watch.rules.iter().filter(|rule| rule.major <= self.pack.major && !rule.draft);
        // Nearly always there is nothing to say, so the words are only made where there is.
        let version = fmt::from_fn(|f| write!(f, "{} {}", self.context.catalog.hop.provider.name, self.pack.major));
        let dotted = fmt::from_fn(|f| f.write_str(&path.join(".")));
        match &change.kind {
            ChangeKind::Removed if path.is_empty() => {
                let what = format!(
                    "`{}` does not exist in {version}. Replace it, and take it out of the state first.",
                    change.type_name
                );
                self.report(draft, draft.item.id, path, Kind::Manual, what);
            }
            // A later pack may have given the name back.
            _ if self.is_repeat
                && self.rules.iter().any(|rule| rule.major > self.pack.major && rule.paths().1.starts_with(path)) => {}
            ChangeKind::Removed => {
                let advice = "Look up its successor in the provider's upgrade guide.";
                self.where_set(
                    draft,
                    path,
                    Kind::Manual,
                    format_args!("`{dotted}` does not exist in {version}. {advice}"),
                );
                draft.trail.unhandled(self.pack.major, path, Kind::Manual);
            }
            ChangeKind::ReadOnly => {
                for (place, id) in draft.find(path) {
                    if !draft.get(&place, id).and_then(|item| item.value()).is_some_and(|value| value.is_null()) {
                        self.report(
                            draft,
                            id,
                            path,
                            Kind::Manual,
                            format!("`{dotted}` can no longer be set in {version}. Delete it."),
                        );
                    }
                }
            }
            _ if self.is_repeat => {}
            ChangeKind::Required if own_rules.any(|rule| asks_a_person(rule)) => {}
            ChangeKind::Required => {
                // A provider's settings can come from the environment.
                let kind = if change.subject == Subject::Provider { Kind::Review } else { Kind::Manual };
                self.where_unset(
                    draft,
                    path,
                    kind,
                    format_args!("`{dotted}` is required in {version}. Set it to the value that is in use."),
                );
            }
            ChangeKind::Type { new, .. } if change.is_list_set_swap() => {
                let reads_itself = |rule: &&Rule| matches!(&rule.operation, Operation::Convert(c) if *c.from == *path && (c.becomes.is_some() || c.read.is_some()));
                if !own_rules.any(reads_itself) {
                    draft.trail.became(
                        self.pack.major,
                        path,
                        if new.starts_with("set") { Collection::Set } else { Collection::List },
                    );
                }
            }
            _ if own_rules.next().is_some() => {}
            ChangeKind::Type { old, new } => self.retyped(draft, path, old, new, &version),
            ChangeKind::Default { old, new } => {
                let what = format_args!(
                    "The default of `{dotted}` changes from {old} to {new} in {version}. Set it to keep the old one."
                );
                self.where_unset(draft, path, Kind::Review, what);
            }
        }
    }

    fn retyped(&self, draft: &mut Draft<'a>, path: &'a [String], old: &str, new: &str, version: &dyn Display) {
        let what =
            || format!("`{}` changes from {old} to {new} in {version}. Rewrite it in the new form.", path.join("."));
        let (was_block, is_block) = (old.contains("block"), new.contains("block"));
        for (place, id) in draft.find(path) {
            let written_as_block = draft.get(&place, id).is_some_and(|item| item.as_block().is_some());
            match (written_as_block == is_block, is_block) {
                (false, _) if was_block != is_block => self.report(draft, id, path, Kind::Manual, what()),
                (_, false) => self.report(draft, id, path, Kind::Review, what()),
                _ => {}
            }
        }
        if old.replace("object", "block") != new.replace("object", "block") {
            draft.trail.unhandled(self.pack.major, path, Kind::Review);
        }
    }

    fn where_set(&self, draft: &mut Draft, path: &[String], kind: Kind, what: Arguments) {
        draft.find(path).into_iter().for_each(|(_, id)| self.report(draft, id, path, kind, what.to_string()));
    }

    fn where_unset(&self, draft: &mut Draft, path: &[String], kind: Kind, what: Arguments) {
        let Some((name, parents)) = path.split_last() else { return };
        for place in nested::places(draft.body(&[]), parents) {
            let is_inherited = self.context.file.is_override && place.is_empty();
            if !is_inherited && nested::named(draft.body(&place), name).next().is_none() {
                self.report(draft, draft.holder(&place), path, kind, what.to_string());
            }
        }
    }

    /// A rule's finding on the same thing has better advice, so it is raised in place of adding another.
    fn report(&self, draft: &mut Draft, at: ItemId, path: &[String], kind: Kind, what: String) {
        // The list comes from the schemas of the pack's first address, and a sibling provider may have kept more.
        let name = provider_of(&self.context.original);
        let listed = self.context.catalog.hop.provider.addresses.get(..1).unwrap_or_default();
        let is_listed = self.context.resolver.project.modules[self.context.module]
            .providers
            .iter()
            .any(|p| p.local_name == name && p.is_any_of(listed));
        let path = (!path.is_empty()).then(|| AttributePath::from(path));
        let is_same = |note: &&mut Note| {
            note.at == at && note.finding.path == path && note.finding.kind != Kind::Rewritten && !note.finding.pinned
        };
        match draft.notes.iter_mut().rev().find(is_same) {
            Some(note) if is_listed || note.is_doubt => note.finding.kind = note.finding.kind.max(kind),
            Some(_) => {}
            None => {
                let mut note = Note::new(UNHANDLED, kind, at, what);
                (note.finding.path, note.finding.guide) = (path, self.pack.guide.clone());
                draft.notes.push(note);
            }
        }
    }
}

fn asks_a_person(rule: &Rule) -> bool {
    matches!(&rule.operation, Operation::Set(set) if matches!(set.value, SetValue::Unknown))
}
