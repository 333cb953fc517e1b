//! Reports each use of a listed change that no rule took care of.

use super::context::{BlockContext, subject_of};
use super::draft::Draft;
use super::nested;
use super::note::Note;
use crate::hcl::{Expr, Item, ItemId};
use crate::model::{AttributePath, Kind};
use crate::project::provider_of;
use crate::rules::{Collection, Operation, Pack, Rule, SetValue, WatchedChange};
use crate::schema::{ChangeKind, Subject};

pub const UNHANDLED: &str = "tfhop/unhandled-change";

pub struct UnhandledCheck<'n, 's, 'a> {
    pub context: BlockContext<'s, 'a>,
    pub pack: &'a Pack,
    /// All rules for the block's type.
    pub rules: &'n [&'a Rule],
    /// The rules that a `tfhop:ignore` comment switched off.
    pub ignored: &'n [&'a Rule],
    /// The module has taken this hop before.
    pub is_repeat: bool,
}

impl<'a> UnhandledCheck<'_, '_, 'a> {
    pub fn check(&self, draft: &mut Draft<'a>, watched: &WatchedChange<'a>) {
        self.check_within(draft, watched, 0);
    }

    /// For a draft that stands for the object which the first `depth` names of the change's path lead to.
    pub fn check_within(&self, draft: &mut Draft<'a>, watched: &WatchedChange<'a>, depth: usize) {
        let (change, path) = (watched.change, &watched.change.path[depth..]);
        let is_due_later = watched.due.as_ref().is_some_and(|due| due > self.context.target());
        if self.ignored.iter().any(|rule| rule.covers(&change.path)) || is_due_later {
            return;
        }
        let major = self.pack.major;
        let mut own_rules = watched.rules.iter().filter(|rule| rule.major <= major && !rule.draft);
        let (name, version) = (path.join("."), format!("{} {major}", self.context.catalog.hop.provider.name));
        match &change.kind {
            ChangeKind::Removed if path.is_empty() => {
                let advice = "Replace it, and take it out of the state first.";
                let message = format!("`{}` does not exist in {version}. {advice}", change.type_name);
                self.report(draft, draft.item.id, path, Kind::Manual, message);
            }
            // A later pack may have given the name back.
            _ if self.is_repeat
                && self.rules.iter().any(|rule| rule.major > major && rule.paths().1.starts_with(&change.path)) => {}
            ChangeKind::Removed => {
                for (_, id) in draft.find(path) {
                    let owner = if change.subject == Subject::Module { "module" } else { "provider" };
                    let advice = format!("Look up its successor in the {owner}'s upgrade guide.");
                    self.report(
                        draft,
                        id,
                        path,
                        Kind::Manual,
                        format!("`{name}` does not exist in {version}. {advice}"),
                    );
                }
                draft.trail.unhandled(major, path, Kind::Manual);
            }
            ChangeKind::ReadOnly => {
                for (place, id) in draft.find(path) {
                    if !draft.get(&place, id).and_then(Item::value).is_some_and(Expr::is_null) {
                        let message = format!("`{name}` can no longer be set in {version}. Delete it.");
                        self.report(draft, id, path, Kind::Manual, message);
                    }
                }
            }
            ChangeKind::Required
                if self.is_repeat && change.subject == Subject::Module && major < self.context.target().major => {}
            ChangeKind::Required if self.is_repeat && is_settled_later(self.context, draft, path, major) => {}
            ChangeKind::Required if own_rules.any(|rule| asks_a_person(rule)) => {}
            ChangeKind::Required => {
                // A provider's settings can come from the environment.
                let kind = if change.subject == Subject::Provider { Kind::Review } else { Kind::Manual };
                let message = format!("`{name}` is required in {version}. Set it to the value that is in use.");
                self.report_where_unset(draft, path, kind, &message);
            }
            _ if self.is_repeat => {}
            ChangeKind::Type { new, .. } if change.is_list_set_swap() => {
                if !own_rules.any(|rule| converts_reads(rule, path)) {
                    draft.trail.became(
                        major,
                        path,
                        if new.starts_with("set") { Collection::Set } else { Collection::List },
                    );
                }
            }
            _ if own_rules.next().is_some() => {}
            // The check of the input's whole type covers this.
            ChangeKind::Type { .. } if change.subject == Subject::Module => {}
            ChangeKind::Type { old, new } => self.retyped(draft, path, old, new, &version),
            ChangeKind::Default { old, new } => {
                let message = format!(
                    "The default of `{name}` changes from {old} to {new} in {version}. Set it to keep the old one."
                );
                self.report_where_unset(draft, path, Kind::Review, &message);
            }
            ChangeKind::NewDefault { value } => {
                let advice = "Set it if the object has another value.";
                let message = format!("`{name}` is new in {version}, and defaults to {value}. {advice}");
                self.report_where_unset(draft, path, Kind::Review, &message);
            }
            ChangeKind::NotComputed => {
                let advice = "Set it to the value that is in use.";
                let message = format!("Left out, `{name}` no longer keeps the object's value in {version}. {advice}");
                self.report_where_unset(draft, path, Kind::Review, &message);
            }
            ChangeKind::Replaces | ChangeKind::Updates => {
                let (now, before) = match change.kind {
                    ChangeKind::Replaces => ("replaces the object", "update it in place"),
                    _ => ("updates the object in place", "replace it"),
                };
                for (_, id) in draft.find(path) {
                    let message = format!("In {version}, changing `{name}` {now}. It used to {before}.");
                    self.report(draft, id, path, Kind::Review, message);
                }
            }
        }
    }

    fn retyped(&self, draft: &mut Draft<'a>, path: &'a [String], old: &str, new: &str, version: &str) {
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

    fn report_where_unset(&self, draft: &mut Draft, path: &[String], kind: Kind, what: &str) {
        let Some((name, parents)) = path.split_last() else { return };
        for place in nested::places(draft.body(&[]), parents) {
            let is_inherited = self.context.file.is_override && place.is_empty();
            if !is_inherited && nested::named(draft.body(&place), name).next().is_none() {
                self.report(draft, draft.holder(&place), path, kind, what.to_owned());
            }
        }
    }

    /// If a rule has reported the same thing, its advice is better, so that finding's kind is raised and no other is
    /// added.
    fn report(&self, draft: &mut Draft, at: ItemId, path: &[String], kind: Kind, what: String) {
        // The list comes from the schemas of the pack's first address, and a sibling provider may have kept more.
        let name = provider_of(&self.context.original);
        let listed = self.context.catalog.hop.provider.addresses.get(..1).unwrap_or_default();
        let is_listed = self.context.original.ident() == "module"
            || self.context.resolver.project.modules[self.context.module].local_names(listed).contains(&name);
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

/// Whether upgraded code rightly lacks an argument that `major` requires: a rule on the way to the target deletes it,
/// or moves it to a place where it is set.
pub fn is_settled_later(context: BlockContext, draft: &Draft, path: &[String], major: u64) -> bool {
    let block = &context.original;
    let found = subject_of(block).and_then(|subject| context.catalog.type_rules(subject, block.label(0)));
    let mut rules = found.iter().flat_map(|found| &found.rules).filter(|rule| rule.moves_or_deletes(path));
    rules.any(|rule| {
        let to = rule.paths().1;
        (major..=context.target().major).contains(&rule.major) && (to.is_empty() || !draft.find(to).is_empty())
    })
}

fn asks_a_person(rule: &Rule) -> bool {
    matches!(&rule.operation, Operation::Set(set) if matches!(set.value, SetValue::Unknown))
}

/// Whether the rule itself says how references to `path` are to be rewritten.
fn converts_reads(rule: &Rule, path: &[String]) -> bool {
    let Operation::Convert(convert) = &rule.operation else { return false };
    *convert.from == *path && (convert.becomes.is_some() || convert.read.is_some())
}
