//! Takes one resource, data source or provider block through its rules.

use semver::Version;

use super::context::{BlockContext, subject_of};
use super::draft::Draft;
use super::ignore::Ignores;
use super::nested;
use super::note::Note;
use super::object_lists::{self, Concern};
use super::operations::RuleRun;
use super::references::rewrite_ignore_changes;
use super::unhandled::UnhandledCheck;
use crate::hcl::Item;
use crate::model::{BlockAddress, Kind, Risk};
use crate::rules::{Operation, Rule, Urgency, is_repeatable, urgency};

/// More type changes in a row than this can only be a cycle in the rules.
const MAX_GENERATIONS: usize = 8;

/// The block after its rules. `None` if no rule or schema change concerns its type.
pub fn upgrade<'a>(context: BlockContext<'_, 'a>, item: &Item, ignores: &Ignores) -> Option<Draft<'a>> {
    let block = context.original.block;
    context.catalog.type_rules(subject_of(block)?, block.label(0))?;
    let mut draft = Draft::new(item.clone());
    BlockRewriter { context, ignores }.run(&mut draft, &context.start.from, 0);
    draft.trail.is_repeat = context.start.done.as_ref() == Some(context.target());
    let inner: Vec<Draft> = draft.added.iter_mut().flat_map(|added| std::mem::take(&mut added.added)).collect();
    draft.added.extend(inner);
    for added in &mut draft.added {
        rewrite_ignore_changes(added);
        draft.trail.added.push((added.address(), std::mem::take(&mut added.trail)));
    }
    if draft.remains.is_none() {
        rewrite_ignore_changes(&mut draft);
    }
    Some(draft)
}

struct BlockRewriter<'j, 's, 'a> {
    context: BlockContext<'s, 'a>,
    ignores: &'j Ignores,
}

impl<'a> BlockRewriter<'_, '_, 'a> {
    /// `generation` counts the `retype` and `extract` rules that led to this block. A block that a rule made has had no
    /// earlier upgrade.
    fn run(&self, draft: &mut Draft<'a>, from: &Version, generation: usize) {
        let context = self.context;
        let (Some(subject), type_name) = (subject_of(draft.block()), draft.block().label(0).to_owned()) else { return };
        let Some(type_rules) = context.catalog.type_rules(subject, &type_name) else { return };
        let rules = &type_rules.rules[..];

        let done = context.start.done.as_ref().filter(|_| generation == 0);

        let (mut ignored, mut has_successor) = (Vec::new(), false);
        for pack in &context.catalog.hop.provider.packs {
            for &rule in rules.iter().filter(|rule| rule.major == pack.major) {
                let Some(urgency) = self.urgency(rule, from, generation) else { continue };
                let was_due = done.is_some_and(|done| self::urgency(rule, from, done) == Some(urgency));
                let is_repeat = was_due && !context.start.pending.contains(rule.id.as_str());
                if self.ignores.covers(&rule.id) {
                    ignored.push(rule);
                } else if !self.is_selected(rule, urgency, generation) {
                    draft.pending.extend(
                        (!is_repeat && (!is_repeatable(rule, rules) || has_default(rule))).then_some(rule.id.as_str()),
                    );
                } else if !(has_successor && is_about_type(rule)) && (!is_repeat || is_repeatable(rule, rules)) {
                    let is_kept = self.apply(RuleRun::new(context, draft, rule, urgency, is_repeat), generation);
                    // A `fold` or `dissolve` that has failed has given its advice.
                    has_successor |= (!is_kept
                        || draft.unconverted.contains(&draft.item.id) && rule.operation.new_type().is_none())
                        && is_about_type(rule);
                    if draft.block().label(0) != type_name || draft.remains.is_some() {
                        return;
                    }
                }
            }
            let is_crossed = from.major < pack.major && pack.major <= context.target().major;
            if is_crossed || pack.derived && from < context.target() {
                let is_repeat = done
                    .is_some_and(|done| if pack.derived { done >= context.target() } else { done.major >= pack.major });
                let unhandled = UnhandledCheck { context, pack, rules, ignored: &ignored, is_repeat };
                for watch in type_rules.watched.iter().filter(|watch| watch.major == pack.major) {
                    let concern =
                        Concern { path: &watch.change.path, major: pack.major, is_about_absence: false, is_repeat };
                    let opened = object_lists::open(context, draft, concern);
                    unhandled.check(draft, watch);
                    opened.into_iter().for_each(|opened| opened.close(draft));
                }
            }
        }
    }

    fn urgency(&self, rule: &Rule, from: &Version, generation: usize) -> Option<Urgency> {
        let context = self.context;
        let Some(addresses) = context.request.selection.prepare.as_ref().filter(|_| generation == 0) else {
            return urgency(rule, from, context.target());
        };
        let own = BlockAddress::of(&context.original);

        let is_ready = matches!(rule.operation, Operation::Retype(_)) && rule.since <= *from;
        urgency(rule, from, &context.catalog.hop.to)
            .filter(|_| is_ready && (addresses.is_empty() || addresses.contains(&own)))
            .map(|_| Urgency::Deprecation)
    }

    fn is_selected(&self, rule: &Rule, urgency: Urgency, generation: usize) -> bool {
        let selection = &self.context.request.selection;
        let is_optional = urgency == Urgency::Deprecation && selection.prepare.is_none();
        (!is_optional || (selection.takes_deprecations(self.context.start) && !self.context.is_read_only))
            && (generation > 0 || selection.asks_for(rule))
            && !selection.skips(rule)
    }

    /// Runs one rule. If a deprecation cannot be completed, its edits are taken back and the result is false.
    fn apply(&self, mut run: RuleRun<'_, '_, 'a>, generation: usize) -> bool {
        let rule = run.rule;
        let before = (run.urgency == Urgency::Deprecation && may_edit(rule, run.draft)).then(|| run.draft.clone());
        let old_type = matches!(rule.operation, Operation::Retype(_)).then(|| run.draft.block().label(0).to_owned());
        let had_added = run.draft.added.len();
        run.apply();
        let draft = run.draft;
        if generation < MAX_GENERATIONS {
            match &rule.operation {
                Operation::Retype(_) if Some(draft.block().label(0)) != old_type.as_deref() => {
                    self.run(draft, &rule.since, generation + 1)
                }
                Operation::Extract(_) | Operation::Dissolve(_) => {
                    draft.added[had_added..].iter_mut().for_each(|added| self.run(added, &rule.since, generation + 1));
                }
                _ => {}
            }
        }

        let Some(before) = before else { return true };
        let new_notes = draft
            .notes
            .iter()
            .filter(|note| !before.notes.contains(note))
            .chain(draft.added[had_added..].iter().flat_map(|added| &added.notes));
        let mut obstacles = new_notes.filter(|note| note.finding.kind == Kind::Manual);
        if let Some(obstacle) = obstacles.next() {
            let path = rule.paths().0;
            let at =
                if before.find(path).iter().any(|(_, id)| *id == obstacle.at) { obstacle.at } else { before.item.id };
            let message =
                format!("This is deprecated, but still works and stays as it is. {}", obstacle.finding.message);

            *draft = before;
            let mut note = Note::of(rule, Kind::Review, at, path, message);
            note.finding.risk = Risk::Housekeeping;
            draft.notes.push(note);
            self.context.names.forget_move(self.context.original.id, &rule.operation);
            return false;
        }
        true
    }
}

/// Whether the rule chooses a type's successor, or is the flag for blocks that got none.
fn is_about_type(rule: &Rule) -> bool {
    rule.operation.ends_type()
        || matches!(&rule.operation, Operation::Flag(path) if path.is_empty() && rule.when.is_none())
}

fn has_default(rule: &Rule) -> bool {
    matches!(&rule.operation, Operation::Convert(convert) if convert.default.is_some())
}

/// Whether the rule can edit this block, in which case a copy is needed to take the edit back.
fn may_edit(rule: &Rule, draft: &Draft) -> bool {
    let has = |name: &String| nested::named(draft.body(&[]), name).next().is_some();
    match &rule.operation {
        Operation::Flag(_) => false,
        Operation::Extract(extract) => extract.names.iter().any(has),
        Operation::Convert(convert) if !convert.with.is_empty() => true,
        _ => rule.paths().0.first().is_none_or(has),
    }
}
