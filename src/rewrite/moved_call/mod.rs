//! Takes one call of a published module through that module's packs, to its new release.

mod checks;

use std::collections::BTreeMap;

use super::context::BlockContext;
use super::draft::Draft;
use super::ignore::Ignores;
use super::inputs::tidy;
use super::note::Note;
use super::operations::RuleRun;
use crate::hcl::{self, Expr, Item, ItemId};
use crate::model::module_source::with_subdirectory;
use crate::model::{CallRecord, Kind};
use crate::rules::{ModuleHop, MovedCall, Operation, Pack, Rule, Urgency, is_repeatable, urgency};
use crate::schema::interface::{ROOT, parse_type};
use crate::schema::{ChangeKind, Mode, Subject, Type};

pub const RULE: &str = "tfhop/module-version";

pub struct CallRewriter<'c, 's, 'a> {
    pub context: BlockContext<'s, 'a>,
    pub hop: &'a ModuleHop,
    pub call: &'a MovedCall,
    pub ignores: &'c Ignores,
}

/// The new type of each input whose type is known, and whether the old one left its keys open.
type InputTypes = BTreeMap<String, (Type, bool)>;

impl<'a> CallRewriter<'_, '_, 'a> {
    /// The call after its rules. It has a record unless it must stay on its old release.
    pub fn upgrade(&self, item: &Item) -> Draft<'a> {
        let (call, mut draft) = (self.call, Draft::new(item.clone()));
        if self.context.is_read_only && !call.is_done {
            return self.staying(draft, item, "tfhop may not edit it");
        }
        let (mut submodule, mut types) = (call.submodule.as_str(), InputTypes::new());
        for pack in &self.hop.dependency.packs {
            draft.inputs = draft.body(&[]).clone();
            let ignored = self.apply_rules(&mut draft, pack, submodule);
            if call.from.major < pack.major && pack.major <= self.hop.to.major || pack.derived {
                let names = self.listed_as(pack, submodule);
                let changes = || pack.changes.iter().filter(|change| names.contains(&change.type_name.as_str()));
                if draft.submodule.is_none() && changes().any(|it| it.path.is_empty() && it.type_name == submodule) {
                    return self.staying(draft, item, &format!("{} has no `{submodule}`", self.release(pack.major)));
                }
                names.iter().for_each(|name| self.check_changes(&mut draft, pack, name, &ignored));
                let retyped =
                    InputTypes::from_iter(changes().filter_map(|change| match (&change.kind, &change.path[..]) {
                        (ChangeKind::Type { old, new }, [name]) => {
                            let is_open = old.contains("any") || !old.contains("object");
                            Some((name.clone(), (parse_type(&Expr::parse(new).ok()?), is_open)))
                        }
                        _ => None,
                    }));
                if pack.major < self.hop.to.major || self.hop.interface.is_none() {
                    self.check_types(&mut draft, &retyped, Some((pack, submodule)));
                }
                types.extend(retyped);
            }
            submodule = draft.submodule.take().unwrap_or(submodule);
        }
        if let Some(interface) = &self.hop.interface {
            let Some(interface) = interface.get(Subject::Module, submodule) else {
                return self.staying(draft, item, &format!("{} has no `{submodule}`", self.release(self.hop.to.major)));
            };
            let inputs = interface.fields.iter().filter(|(_, field)| field.settable());
            let was_open = |name| types.get(name).is_some_and(|(_, is_open)| *is_open);
            types = inputs.map(|(name, field)| (name.clone(), (field.kind.clone(), was_open(name)))).collect();
            let last = self.hop.dependency.packs.iter().find(|pack| pack.major == self.hop.to.major);
            self.check_types(&mut draft, &types, last.map(|pack| (pack, submodule)));
            let required = interface.fields.iter().filter(|(_, field)| field.mode == Mode::Required);
            self.check_names(&mut draft, &types, required.map(|(name, _)| name));
        }
        tidy_inputs(&mut draft, item, &types);
        drop_repeated_comments(&mut draft, item);
        self.write_source(&mut draft, submodule);
        draft.call = Some(Box::new(CallRecord {
            module: self.hop.dependency.name.clone(),
            from: call.from.clone(),
            to: self.hop.to.clone(),
            submodule: submodule.to_owned(),
            steps: std::mem::take(&mut draft.call_steps),
            expected: Vec::new(),
        }));
        draft
    }

    /// The submodules under which the pack lists the call's changes. An earlier run may have given the call another.
    fn listed_as<'p>(&self, pack: &'p Pack, submodule: &'p str) -> Vec<&'p str> {
        let led_here =
            pack.rules.iter().filter(|rule| self.call.is_done && rule.operation.new_type() == Some(submodule));
        std::iter::once(submodule).chain(led_here.map(|rule| rule.type_name.as_str())).collect()
    }

    fn release(&self, major: u64) -> String {
        format!("{} {major}", self.hop.dependency.name)
    }

    /// Takes every edit back, and keeps what the rules have to say about the call as a whole.
    fn staying(&self, tried: Draft<'a>, item: &Item, why: &str) -> Draft<'a> {
        let mut draft = Draft::new(item.clone());
        let is_advice = |note: &Note| note.at == item.id && note.finding.path.is_none() && !note.finding.is_edit();
        draft.notes.extend(tried.notes.into_iter().filter(is_advice));
        let message = format!("The call stays on {}, because {why}.", self.call.from);
        match draft.notes.iter_mut().max_by_key(|note| note.finding.kind) {
            Some(Note { finding, .. }) => {
                (finding.kind, finding.message) = (Kind::Manual, format!("{message} {}", finding.message));
            }
            None => draft.notes.push(Note::new(RULE, Kind::Manual, item.id, format!("{message} Move it yourself."))),
        }
        draft
    }

    /// Returns the rules that a comment switches off.
    fn apply_rules(&self, draft: &mut Draft<'a>, pack: &Pack, submodule: &str) -> Vec<&'a Rule> {
        let (context, selection, mut ignored) = (self.context, &self.context.request.selection, Vec::new());
        let Some(type_rules) = context.catalog.type_rules(Subject::Module, submodule) else { return ignored };
        for &rule in type_rules.rules.iter().filter(|rule| rule.major == pack.major) {
            let Some(urgency) = urgency(rule, &self.call.from, &self.hop.to) else { continue };
            let is_wanted = (urgency == Urgency::Required || !selection.required_only)
                && (selection.asks_for(rule) && !selection.skips(rule));
            let only_reports = matches!(rule.operation, Operation::Flag(_) | Operation::Set(_));
            if self.ignores.covers(&rule.id) {
                ignored.push(rule);
            } else if is_wanted && (!self.call.is_done || only_reports && is_repeatable(rule, &type_rules.rules)) {
                RuleRun::new(context, draft, rule, urgency, self.call.is_done).apply();
                if draft.submodule.is_some() {
                    break;
                }
            }
        }
        ignored
    }

    fn write_source(&self, draft: &mut Draft<'a>, submodule: &str) {
        let call = self.call;
        let mut source = call.source.clone().or_else(|| draft.body(&[]).value("source")?.as_string());
        if submodule != call.submodule {
            source = source.map(|text| with_subdirectory(&text, if submodule == ROOT { "" } else { submodule }));
        }
        let mut at = None;
        for (name, text) in [("source", source), ("version", call.version.clone())] {
            let Some(text) = text else { continue };
            match input(draft, name) {
                Some((_, old)) if old.spells(&text) => {}
                Some((id, _)) => {
                    draft.get_mut(&[], id).into_iter().for_each(|item| item.set_value(&Expr::string(&text)));
                    at = Some(id);
                }
                None if self.context.file.is_override => {}
                None => {
                    let (item, items) = (Item::attribute(name, &Expr::string(&text)), &mut draft.body_mut(&[]).items);
                    at = Some(item.id);
                    items.insert(items.iter().position(|item| item.name() == "source").map_or(0, |at| at + 1), item);
                }
            }
        }
        let message = format!("The call moves from {} {} to {}.", self.hop.dependency.name, call.from, self.hop.to);
        draft.notes.extend(at.map(|at| Note::new(RULE, Kind::Rewritten, at, message)));
    }
}

fn input(draft: &Draft, name: &str) -> Option<(ItemId, Expr)> {
    draft.body(&[]).get(name).and_then(|item| Some((item.id, item.value()?.clone())))
}

fn tidy_inputs(draft: &mut Draft, original: &Item, types: &InputTypes) {
    let is_new = |value: &&Expr| !original.values().any(|old| old.is(value));
    let tidied = |item: &Item| {
        let kind = types.get(item.name()).map_or(&Type::Any, |(kind, _)| kind);
        Some((item.id, tidy(item.value().filter(is_new)?, kind)?))
    };
    for (id, value) in Vec::from_iter(draft.body(&[]).items.iter().filter_map(tidied)) {
        draft.get_mut(&[], id).into_iter().for_each(|item| item.set_value(&value));
    }
}

/// The comments inside a deleted value stay where it stood, which is once too often if a rule has copied the value.
fn drop_repeated_comments(draft: &mut Draft, original: &Item) {
    let mut repeated = hcl::missing_comments(&draft.item.all_comments(), &original.all_comments());
    if repeated.is_empty() {
        return;
    }
    for item in &mut draft.body_mut(&[]).items {
        if item.comments_above().iter().any(|comment| repeated.contains(comment)) {
            let above = item.take_comments_above();
            item.add_comments(&hcl::missing_comments(&above, &repeated));
            repeated = hcl::missing_comments(&repeated, &above);
        }
    }
}
