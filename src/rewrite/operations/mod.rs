//! One file for each operation of the rule format, and a few helpers that they share.
//!
//! A new operation needs its keys in `rules/load/format.rs` and `rules/load/operation.rs`, a variant of
//! `rules::Operation`, a file here and an arm in [`RuleRun::apply`]. If references must follow the edit, the
//! operation records it in the block's `Trail`.

mod convert;
mod dissolve;
mod extract;
mod flag;
mod fold;
mod forget;
mod input;
mod moved;
mod nulls;
mod placing;
mod relink;
mod remove;
mod reshape;
mod retype;
mod set;
mod spellings;
mod submodule;

pub use super::placement::append;
pub use fold::receive;

use super::context::BlockContext;
use super::draft::Draft;
use super::nested;
use super::note::{Note, advice, sentences};
use super::object_lists::{self, Concern};
use super::scope::Scope;
use super::trail::{Crossing, Entry};
use crate::analysis::Decision;
use crate::hcl::{Expr, Item, ItemId};
use crate::model::{BlockAddress, Choice, Doubt, Expected, Finding, Kind, Learned, Risk};
use crate::rules::{Conversion, Convert, Operation, Rule, Urgency};
use crate::schema::Subject;

/// One rule at work on one block.
pub struct RuleRun<'r, 's, 'a> {
    pub context: BlockContext<'s, 'a>,
    pub draft: &'r mut Draft<'a>,
    pub rule: &'a Rule,
    pub urgency: Urgency,
    /// The module has had this rule before, so nothing is pinned.
    is_repeat: bool,
    /// Inside a `retype` or `extract`, where no check for unhandled changes follows.
    is_nested: bool,
}

impl<'r, 's, 'a> RuleRun<'r, 's, 'a> {
    pub fn new(
        context: BlockContext<'s, 'a>,
        draft: &'r mut Draft<'a>,
        rule: &'a Rule,
        urgency: Urgency,
        is_repeat: bool,
    ) -> Self {
        Self { context, draft, rule, urgency, is_repeat, is_nested: false }
    }

    pub fn apply(&mut self) {
        if self.rule.subject == Subject::Module {
            return self.apply_to_call();
        }
        let (rule, (from, to), context, is_repeat) = (self.rule, self.rule.paths(), self.context, self.is_repeat);
        let open = |draft: &mut Draft<'a>, path: &[String], is_about_absence| {
            object_lists::open(context, draft, Concern { path, major: rule.major, is_about_absence, is_repeat })
        };
        let mut opened = Vec::from_iter(open(self.draft, from, false));
        let is_there = || from.is_empty() || !self.draft.find(from).is_empty();
        if (to.len() > 1 || rule.when.is_some() || value_of(rule).is_some()) && is_there() {
            opened.extend((from != to).then(|| open(self.draft, to, true)).flatten());
            let (had_notes, had_unconverted) = (self.draft.notes.len(), self.draft.unconverted.len());
            opened.extend(paths_read(rule).iter().filter_map(|path| open(self.draft, path, false)));
            // A flag reports by itself that it cannot see into a value, and holds no later rule back.
            if matches!(rule.operation, Operation::Flag(_)) && opened.is_empty() {
                self.draft.notes.truncate(had_notes);
                self.draft.unconverted.truncate(had_unconverted);
            }
        }
        self.operate();
        opened.into_iter().rev().for_each(|opened| opened.close(self.draft));
    }

    fn apply_to_call(&mut self) {
        if let Some(local) = &self.rule.local {
            return input::apply(self, local);
        }
        let had = self.draft.trail.entries.len();
        self.operate();
        if self.rule.operation.is_about_output() {
            self.draft.trail.entries[had..].iter_mut().for_each(Entry::name_output);
        }
    }

    /// Whether the rule works on a call's own arguments. There null is a value, and does not stand for the default.
    fn is_on_input(&self) -> bool {
        self.rule.subject == Subject::Module && self.draft.enclosing.is_none()
    }

    fn operate(&mut self) {
        let rule = self.rule;
        let (had, had_entries) = (self.draft.notes.len(), self.draft.trail.entries.len());
        let (settled, (from, to)) = (self.settled_reads(), rule.paths());
        let leaves_optional = self.crosses_optional(from, to);
        match &rule.operation {
            _ if rule.draft => flag::unconfirmed(self),
            Operation::Convert(convert) => convert::apply(self, convert),
            Operation::Remove(remove) => remove::apply(self, remove),
            Operation::Set(set) => set::apply(self, set),
            Operation::Flag(path) => flag::apply(self, path),
            Operation::Relink(relink) => relink::apply(self, relink),
            Operation::Reshape(reshape) => reshape::apply(self, reshape),
            Operation::Moved(moved) => return moved::apply(self, moved),
            Operation::Expect if self.scope(&[]).about(None).guard().decision == Decision::Certain(false) => {}
            Operation::Expect => return self.expect(),
            Operation::Retype(retype) if rule.subject == Subject::Module => submodule::apply(self, retype),
            Operation::Retype(retype) => retype::apply(self, retype),
            Operation::Dissolve(dissolve) => dissolve::apply(self, dissolve),
            // What `fold` expects is a difference of the host.
            Operation::Fold(fold) => return fold::apply(self, fold),
            // `extract` puts its findings and expected differences on the new resource.
            Operation::Extract(extract) => return extract::apply(self, extract),
        }
        if self.draft.notes.len() > had {
            self.expect();
        }
        if self.is_repeat {
            // In code that had this rule before, a reference that keeps its name may have been rewritten already.
            let is_removal =
                |entry: &Entry| entry.rule.is_none_or(|rule| matches!(rule.operation, Operation::Remove(_)));
            let new = self.draft.trail.entries.split_off(had_entries);
            self.draft.trail.entries.extend(new.into_iter().filter(|entry| !entry.is_in_place() || is_removal(entry)));
        }
        let has_entry = self.draft.trail.entries.len() > had_entries;
        let crossing = Crossing { leaves_optional, enters_optional: has_entry && self.crosses_optional(to, from) };
        // The entries that nested rules have made are complete already.
        if let Some(entry) =
            self.draft.trail.entries.get_mut(had_entries).filter(|_| rule.operation.nested().is_empty())
        {
            (entry.settled, entry.crossing) = (settled, crossing);
        }
    }

    /// Whether `path` lies in a nested block that `other` does not, and that the code may leave out. A data source
    /// fills its blocks in by itself.
    fn crosses_optional(&self, path: &[String], other: &[String]) -> bool {
        if path.len() < 2 || other.is_empty() || matches!(self.rule.subject, Subject::Data | Subject::Module) {
            return false;
        }
        let (body, shared) = (self.draft.body(&[]), placing::shared_depth(path, other));
        let is_certain = |place: &nested::Place| {
            nested::along(body, place)[shared..].iter().all(|block| nested::presence(block).as_bool() == Some(true))
        };
        shared < path.len() - 1 && !nested::places(body, &path[..path.len() - 1]).iter().any(is_certain)
    }

    /// The parts of the rule's `read` that speak of this block's code or of the run, with their values before any edit.
    fn settled_reads(&self) -> Vec<(Expr, Expr)> {
        let reads = read_of(self.rule).into_iter().chain(self.rule.operation.element());
        let parts = reads.flat_map(Expr::nodes).filter(|node| speaks_of_block(node));
        parts.map(|node| (node.clone(), self.scope(&[]).about(None).evaluate(node))).collect()
    }

    fn expect(&mut self) {
        let (rule, draft) = (self.rule, &mut *self.draft);
        let expected =
            |difference| Expected { rule: rule.id.to_string(), address: BlockAddress::default(), difference };
        draft.expected.extend(rule.expect.iter().cloned().map(expected));
        for credential in rule.expect.iter().filter(|expect| expect.credential) {
            let message =
                format!("`{}`: {} Check that the code has the current one.", credential.path, credential.reason);
            let mut note = Note::of(rule, Kind::Review, draft.item.id, &credential.path, message);
            note.finding =
                Finding { doubt: Some(Doubt::Open), ..note.finding.risking(Risk::Exposure).about(Finding::CREDENTIAL) };
            draft.notes.push(note);
        }
    }

    /// Runs the nested rules of a `retype` or `extract`.
    fn nested(&mut self, rules: &'a [std::sync::Arc<Rule>]) {
        for rule in rules {
            // Within the new type, each of them is required.
            RuleRun { is_nested: true, ..RuleRun::new(self.context, self.draft, rule, Urgency::Required, false) }
                .apply();
        }
    }

    fn scope<'x>(&'x self, place: &'x [ItemId]) -> Scope<'x, 'a> {
        Scope::new(self.context, self.draft, self.rule, place)
    }

    fn adopt(&mut self, data_sources: Vec<Item>) {
        self.draft.added.extend(data_sources.into_iter().map(Draft::new));
    }

    fn may_pin(&self, place: &[ItemId]) -> bool {
        !self.context.request.selection.adopt_defaults && self.may_add(place)
    }

    /// Whether a missing argument may be added. An override inherits its missing arguments from the block that it
    /// overrides, but its nested blocks replace that block's whole.
    fn may_add(&self, place: &[ItemId]) -> bool {
        let is_inherited = self.context.file.is_override && place.is_empty();
        !self.is_repeat && !is_inherited
    }

    /// Whether the guard holds, for an edit that cannot be made conditional. A guard that cannot be decided is
    /// reported.
    fn holds(&mut self, place: &[ItemId], source: Option<ItemId>) -> bool {
        if self.rule.when.is_none() {
            return true;
        }
        let item = source.and_then(|id| self.draft.get(place, id));
        let (at, path) = (source.unwrap_or(self.draft.holder(place)), self.rule.paths().0);
        match self.scope(place).about(item).guard().decision {
            Decision::Certain(holds) => holds,
            Decision::Assumed(holds) => {
                self.assumed(at, path, holds);
                holds
            }
            Decision::Open => {
                self.undecided(at, path);
                self.draft.unconverted.extend(source);
                false
            }
        }
    }

    /// Whether references must follow the rule. It may not have fired only because its argument is read without being
    /// set.
    fn concerns_reads(&self, fired: bool) -> bool {
        let holds = || {
            matches!(self.scope(&[]).about(None).guard().decision, Decision::Certain(true) | Decision::Assumed(true))
        };
        let path = self.rule.paths().0;
        fired || self.rule.when.is_none() || (self.draft.find(path).is_empty() && holds())
    }

    /// Reports a guard that only the inputs in sight have decided.
    fn assumed(&mut self, at: ItemId, path: &[String], holds: bool) {
        let (deciding, inputs) = (guard_reads(self.rule), self.inputs_in_sight());
        let message = match holds {
            true => {
                format!("This edit depends on {deciding}, and is right for {inputs}. Check it for any other values.")
            }
            false => format!(
                "Whether {} must change depends on {deciding}. It need not with {inputs}; check any other values.",
                subject(path)
            ),
        };
        self.draft.notes.push(Note { is_doubt: !holds, ..Note::of(self.rule, Kind::Review, at, path, message) });
    }

    fn inputs_in_sight(&self) -> &'static str {
        let context = self.context;
        match context.resolver.project.modules[context.module].is_root {
            _ if matches!(self.rule.operation, Operation::Retype(_))
                && context.state_of(context.original).is_some() =>
            {
                "the values in the state"
            }
            true => "the root's defaults and variable files",
            false => "the values that the module's callers pass",
        }
    }

    /// Reports a guard that cannot be decided. Outside a `retype` or `extract` this is only a `review`, which the check
    /// for unhandled changes raises if the old form really stops working.
    fn undecided(&mut self, at: ItemId, path: &[String]) {
        let rule = self.rule;
        let (subject, deciding) = (subject(path), guard_reads(rule));
        let why = format!("Whether {subject} must change depends on values that tfhop cannot see, in {deciding}.");
        let show = format!("`tfhop rules show {}` says when and how.", rule.id);
        let kind =
            if self.is_nested && !matches!(rule.operation, Operation::Set(_)) { Kind::Manual } else { Kind::Review };
        self.draft.notes.push(Note {
            is_doubt: true,
            ..Note::of(rule, kind, at, path, sentences([Some(why.as_str()), advice(rule).or(Some(&show))]))
        });
    }

    /// The rule's value, or the alternative that repair asked for.
    fn chosen(&mut self, value: &'a Expr, alternatives: &'a [Expr], path: &[String]) -> &'a Expr {
        if alternatives.is_empty() {
            return value;
        }
        let choice = Choice {
            rule: self.rule.id.to_string(),
            address: self.draft.address(),
            path: path.into(),
            alternatives: alternatives.len(),
        };
        let asked = self.context.request.learned.iter().rev().find_map(|learned| match learned {
            Learned::Alternative { module, address, path, index }
                if (*module, address, path) == (self.context.module, &choice.address, &choice.path) =>
            {
                alternatives.get(*index)
            }
            _ => None,
        });
        if !self.draft.choices.contains(&choice) {
            self.draft.choices.push(choice);
        }
        asked.unwrap_or(value)
    }

    /// Reports an edit that this kind of file cannot take.
    fn refuses_structure(&mut self, at: ItemId, path: &[String], what: &str) -> bool {
        let why = match self.context {
            BlockContext { file, .. } if !file.editable => "tfhop may not edit this file",
            BlockContext { is_read_only: true, .. } => "the block is left as it is",
            BlockContext { file, .. } if file.is_json => "tfhop does not restructure JSON files",
            _ => return false,
        };
        self.draft.failed(self.rule, at, path, &format!("{what}, and {why}."));
        true
    }
}

fn subject(path: &[String]) -> String {
    if path.is_empty() { "this block".to_owned() } else { format!("`{}`", path.join(".")) }
}

/// The arguments that the rule's guard reads, in words.
fn guard_reads(rule: &Rule) -> String {
    let own = rule.paths().0.last().map_or("", String::as_str);
    let mut names = Vec::new();
    for (when, node) in rule.when.iter().flat_map(|when| when.nodes().map(move |node| (when, node))) {
        let name = match node.dotted().as_deref() {
            Some(["self" | "parent", name]) => name.to_owned(),
            Some(["old"]) => own,
            Some([name]) if !matches!(*name, "self" | "parent") && when.mentions(name) => name.to_owned(),
            _ => continue,
        };
        names.extend(Some(format!("`{name}`")).filter(|quoted| !name.is_empty() && !names.contains(quoted)));
    }
    match names.split_last() {
        None => "its arguments".to_owned(),
        Some((last, [])) => last.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    }
}

/// The paths in the block at which the rule's guard and value read the arguments of nested blocks.
fn paths_read(rule: &Rule) -> Vec<Vec<String>> {
    let (from, to) = rule.paths();
    let own = if from.is_empty() { to } else { from };
    let path = |node: &Expr| {
        let names = node.attribute_name().and_then(|_| node.dotted())?;
        let (start, rest) = match names[0] {
            "old" => (from, &names[1..]),
            "self" => (&own[..0], &names[1..]),
            "parent" => (&own[..own.len().saturating_sub(2)], &names[1..]),
            _ => (&own[..own.len().saturating_sub(1)], &names[..]),
        };
        Some(start.iter().cloned().chain(rest.iter().map(|&name| name.to_owned())).collect())
    };
    rule.when.iter().chain(value_of(rule)).flat_map(Expr::nodes).filter_map(path).collect()
}

fn value_of(rule: &Rule) -> Option<&Expr> {
    match &rule.operation {
        Operation::Convert(Convert { value: Conversion::Value(value), .. }) => Some(value),
        _ => None,
    }
}

fn read_of(rule: &Rule) -> Option<&Expr> {
    match &rule.operation {
        Operation::Convert(convert) => convert.read.as_ref(),
        Operation::Remove(remove) => remove.read.as_ref(),
        Operation::Relink(relink) => relink.read.as_ref(),
        Operation::Reshape(reshape) => reshape.read.as_ref(),
        _ => None,
    }
}

fn speaks_of_block(node: &Expr) -> bool {
    let is_link = node.attribute_name().is_some() && node.child(0).function_name() == Some("linked");
    is_link || matches!(node.function_name(), Some("source" | "target" | "input" | "written"))
}

/// The message for a failed conversion, with the reason that folding or the rule's `fail()` gave.
fn cannot_convert(path: &[String], reason: &str) -> String {
    let separator = if reason.starts_with(char::is_lowercase) { ":" } else { "." };
    format!("`{}` could not be converted{separator} {}.", path.join("."), reason.trim_end_matches('.'))
}
