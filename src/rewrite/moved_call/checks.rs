//! Reports what the rules have left in a call that its new release does not take, or takes differently.

use super::{CallRewriter, InputTypes, input};
use crate::hcl::{Expr, ItemId};
use crate::model::{AttributePath, Kind};
use crate::rewrite::draft::Draft;
use crate::rewrite::inputs::{TypeCheck, Visit, each_object};
use crate::rewrite::note::Note;
use crate::rewrite::unhandled::{UNHANDLED, UnhandledCheck};
use crate::rules::load::call::META_ARGUMENTS;
use crate::rules::{Pack, Rule, WatchedChange};
use crate::schema::interface::{OUTPUT, PARTLY_MOVED, RESOURCE};
use crate::schema::{ChangeKind, Subject};

impl<'a> CallRewriter<'_, '_, 'a> {
    /// Reports each use of a listed change that no rule took care of.
    pub(super) fn check_changes(&self, draft: &mut Draft<'a>, pack: &'a Pack, submodule: &str, ignored: &[&'a Rule]) {
        let (context, is_repeat) = (self.context, self.call.is_done);
        let Some(type_rules) = context.catalog.type_rules(Subject::Module, submodule) else { return };
        let unhandled = UnhandledCheck { context, pack, rules: &type_rules.rules, ignored, is_repeat };
        for watched in type_rules.watched.iter().filter(|watched| watched.major == pack.major) {
            let had = draft.notes.len();
            match (&watched.change.path[..], &watched.change.kind) {
                ([first, _], _) if first == OUTPUT => {
                    // A later pack may have given the name back, and a second run would take it for the old one.
                    if !is_repeat || pack.major == self.hop.to.major {
                        draft.trail.unhandled(pack.major, &watched.change.path[1..], Kind::Manual);
                    }
                }
                ([first, second, _, inner @ ..], _)
                    if first == RESOURCE && (inner.is_empty() || second == "module") =>
                {
                    self.check_resource(draft, watched)
                }
                ([], _) | ([_], ChangeKind::Type { .. }) => {}
                ([parents @ .., name], _) => {
                    let keys = if is_repeat { &[][..] } else { &[name.as_str()] };
                    each_object(context, draft, parents, Visit { keys, creates: false }, &mut |object| {
                        let trail = std::mem::take(&mut object.trail);
                        unhandled.check_within(object, watched, parents.len());
                        object.trail = trail;
                    });
                }
            }
            let new = draft.notes.split_off(had);
            new.into_iter().for_each(|note| add_once(draft, had, note));
        }
    }

    fn check_resource(&self, draft: &mut Draft<'a>, watched: &WatchedChange) {
        let is_due = watched.due.as_ref().is_none_or(|due| *due <= self.hop.to);
        if watched.rules.iter().all(|rule| rule.draft) && is_due && !self.call.is_done {
            let (address, release) = (watched.change.path[1..].join("."), self.release(watched.major));
            let what = match &watched.change.kind {
                ChangeKind::Removed => format!("is gone in {release}, with no `moved` block"),
                ChangeKind::Type { new, .. } if new == PARTLY_MOVED => {
                    format!("has other addresses in {release}, with `moved` blocks for certain keys only")
                }
                _ => format!("has other instance keys in {release}, with no `moved` block"),
            };
            let message = format!(
                "The module's `{address}` {what}. Any objects that this call has there are destroyed, unless they are moved."
            );
            draft.notes.push(Note::new(UNHANDLED, Kind::Review, draft.item.id, message));
        }
    }

    /// `excuses` is the pack whose `[[harmless]]` entries count, with the submodule that they name.
    pub(super) fn check_types(&self, draft: &mut Draft<'a>, types: &InputTypes, excuses: Option<(&Pack, &str)>) {
        let release = &self.release(excuses.map_or(self.hop.to.major, |(pack, _)| pack.major));
        let (resolver, at, had) = (self.context.resolver, draft.position(self.context.module, &[]), draft.notes.len());
        let is_harmless = |path: &[String]| {
            let reaches = |(pack, submodule): (&Pack, &str)| {
                pack.harmless.iter().any(|it| it.path.len() > 1 && it.reaches(Subject::Module, submodule, path))
            };
            excuses.is_some_and(reaches)
        };
        // On a second run, the call has the form of the last pack.
        if self.call.is_done && excuses.is_some_and(|(pack, _)| pack.major < self.hop.to.major) {
            return;
        }
        for (name, (kind, is_open)) in types {
            let Some((id, value)) = input(draft, name) else { continue };
            let mut check = TypeCheck { resolver, release, faults: Vec::new(), is_partly_unseen: false };
            let path = AttributePath::from(std::slice::from_ref(name));
            check.value(resolver.origins(&value, &at), kind, &path);
            if check.is_partly_unseen && *is_open {
                let message = format!(
                    "`{name}` has a strict type in {release}, which drops any key that it does not name. Part of this \
                     value comes from where tfhop cannot see its keys, so compare them with that type."
                );
                check.faults.push((path, Kind::Review, message));
            }
            for (path, kind, message) in check.faults {
                let is_due = kind == Kind::Manual && (!self.call.is_done || is_written_out(&value));
                if is_due || kind == Kind::Review && !self.call.is_done && !is_harmless(&path) {
                    add_once(draft, had, fault(kind, id, path, message));
                }
            }
        }
    }

    /// Reports the inputs that the release lacks, and those that it needs.
    pub(super) fn check_names<'n>(
        &self,
        draft: &mut Draft<'a>,
        types: &InputTypes,
        required: impl Iterator<Item = &'n String>,
    ) {
        // Terragrunt ignores an input that the module lacks, and gives it others that tfhop may not see.
        let calls = &self.context.resolver.project.modules[self.context.module].calls;
        if calls.iter().any(|call| call.name == self.call.name && call.is_unit_source()) {
            return;
        }
        let (release, had) = (self.release(self.hop.to.major), draft.notes.len());
        let inputs = draft.body(&[]).items.iter().filter(|item| item.value().is_some());
        let unknown = inputs.filter(|item| !META_ARGUMENTS.contains(&item.name()) && !types.contains_key(item.name()));
        let mut faults = Vec::from_iter(unknown.map(|item| {
            (item.id, item.name().to_owned(), format!("does not exist in {release}. Look up its successor."))
        }));
        let declared = self.context.resolver.declarations(self.context.module);
        let is_overridden = declared.all("module", &self.call.name, "").len() > 1;
        for name in required.filter(|name| !is_overridden && input(draft, name).is_none()) {
            faults.push((draft.item.id, name.clone(), format!("is required in {release}. Give it a value.")));
        }
        for (at, name, what) in faults {
            add_once(draft, had, fault(Kind::Manual, at, vec![name.clone()].into(), format!("`{name}` {what}")));
        }
    }
}

/// Whether no part of the value can be one that an earlier run wrapped.
fn is_written_out(value: &Expr) -> bool {
    !value.any(&mut |part| part.function_name() == Some("merge"))
}

fn fault(kind: Kind, at: ItemId, path: AttributePath, message: String) -> Note {
    let mut note = Note::new(UNHANDLED, kind, at, message);
    note.finding.path = Some(path);
    note
}

/// If one of the first `earlier` notes is about the same thing, its advice is better, so its kind is raised instead.
fn add_once(draft: &mut Draft, earlier: usize, new: Note) {
    let is_same = |old: &&mut Note| {
        old.finding.path.is_some()
            && (old.at, &old.finding.path) == (new.at, &new.finding.path)
            && !old.finding.is_edit()
    };
    match draft.notes[..earlier].iter_mut().rfind(is_same) {
        Some(old) => old.finding.kind = old.finding.kind.max(new.finding.kind),
        None => draft.notes.push(new),
    }
}
