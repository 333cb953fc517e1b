//! One module's record, and the blocks that belong beside its own resources.

use std::collections::HashSet;

use super::Input;
use super::blocks::{Block, BlockKind, Key};
use super::code::{RewrittenModule, resources};
use super::dialect::Feature;
use super::root_step::{Guard, Method, RootStep};
use crate::model::{Address, BlockAddress, Handover, ModuleOutcome, ModulePath, ModuleStep, WantedAction, WantedStep};
use crate::project::record::{Progress, Record};
use crate::project::{Module, ModuleId};
use crate::rules::Hop;

/// The module's record with this run's hops and steps in it.
pub fn updated_record(input: &Input, module: ModuleId, outcome: &ModuleOutcome) -> Record {
    let mut record = input.records.of(module).clone();
    let is_preparing = input.selection.prepare.is_some();
    for hop in input.hops.iter().filter(|_| !is_preparing) {
        let Some((start, pending)) = hop.modules.get(&module).zip(outcome.hops.get(&hop.provider.name)) else {
            continue;
        };
        let progress = match record.providers.remove(&hop.provider.name) {
            Some(earlier) if earlier.to >= hop.to => Progress { pending: pending.clone(), ..earlier },
            _ => Progress { from: start.from.clone(), to: hop.to.clone(), pending: pending.clone() },
        };
        record.providers.insert(hop.provider.name.clone(), progress);
        record.steps.iter_mut().for_each(|step| note_if_gone(step, hop));
    }

    let fresh: HashSet<_> = outcome.steps.iter().map(|step| (&step.from, &step.to)).collect();
    record.steps.retain(|step| !fresh.contains(&(&step.from, &step.to)));
    for mut step in outcome.steps.iter().cloned() {
        if is_preparing && let WantedAction::Retype { handover, old_type_gone, .. } = &mut step.action {
            // Preparing is for those who cannot edit a state, and the old provider stays.
            *old_type_gone = false;
            if *handover == Handover::Type {
                *handover = Handover::Import;
            }
        }
        record.steps.push(step);
    }
    let fresh: HashSet<_> = outcome.expected.iter().map(|e| (&e.address, &e.difference.path)).collect();
    record.expected.retain(|expected| !fresh.contains(&(&expected.address, &expected.difference.path)));
    record.expected.extend(outcome.expected.iter().cloned());
    record.expected.sort_by_cached_key(|expected| (expected.address.clone(), expected.difference.path.dotted()));
    for (label, call) in &outcome.calls {
        let mut call = call.clone();
        // Some state may not have applied what an earlier run asked for.
        if let Some(mut earlier) = record.calls.remove(label).filter(|earlier| earlier.module == call.module) {
            earlier.steps.retain(|old| call.steps.iter().all(|new| new.rule != old.rule));
            earlier.expected.retain(|old| call.expected.iter().all(|new| new.rule != old.rule));
            call.steps.splice(0..0, earlier.steps);
            call.expected.splice(0..0, earlier.expected);
        }
        record.calls.insert(label.clone(), call);
    }
    record
}

/// Marks an earlier run's step if this hop removes its old type, since some state may not have applied the step yet.
fn note_if_gone(step: &mut WantedStep, hop: &Hop) {
    if let WantedAction::Retype { old_type_gone: gone @ false, .. }
    | WantedAction::Forget { old_type_gone: gone @ false } = &mut step.action
    {
        let rule = hop.provider.packs.iter().flat_map(|pack| &pack.rules).find(|rule| rule.id == step.rule);
        *gone = rule.and_then(|rule| rule.removed.as_ref()).is_some_and(|removed| *removed <= hop.to);
    }
}

/// What is known of one module's steps before any root is looked at.
pub struct ModuleSteps<'a> {
    /// The steps that still fit the code, oldest first, each with the file and line of its new resource.
    steps: Vec<(&'a WantedStep, &'a str, usize)>,
    /// The module's step blocks, including those that are about to be written.
    keys: HashSet<Key>,
    /// This run's steps, each with the block that it gets in the module, if any.
    pub fresh: Vec<(&'a WantedStep, Option<Block>)>,
}

impl<'a> ModuleSteps<'a> {
    pub fn new(code: &RewrittenModule<'a>, record: &'a Record) -> Self {
        let keys = code.step_blocks(true).into_iter().chain(code.step_blocks(false)).collect();
        Self { steps: live_steps(code.module, record), keys, fresh: Vec::new() }
    }

    /// Gives this run's steps their `moved` and `removed` blocks. In a module, these cover every instance of every caller.
    pub fn add_blocks(&mut self, may_use: &dyn Fn(Feature) -> bool) {
        for &(step, ..) in self.steps.iter().filter(|(step, ..)| is_fresh(step)) {
            let block = match step.action {
                _ if self.has(BlockKind::Moved, &step.from) || self.has(BlockKind::Removed, &step.from) => None,
                WantedAction::Retype { handover: Handover::Moved, .. } if may_use(Feature::MovedAcrossTypes) => {
                    Some(Block::moved(&step.from, &step.to, Feature::MovedAcrossTypes))
                }
                WantedAction::Retype { old_type_gone: false, .. } | WantedAction::Forget { old_type_gone: false }
                    if may_use(Feature::Removed) =>
                {
                    Some(Block::removed(&step.from))
                }
                _ => None,
            };
            self.keys.extend(block.as_ref().map(|block| block.key.clone()));
            self.fresh.push((step, block));
        }
    }

    fn has(&self, kind: BlockKind, from: &BlockAddress) -> bool {
        self.keys.contains(&Key::new(kind, from))
    }

    /// The steps as a root sees them. `calls` lead from the root to the module.
    pub fn in_root(&self, calls: &[&str], may_use: &dyn Fn(Feature) -> bool) -> Vec<RootStep<'a>> {
        let module = ModulePath(calls.iter().map(|name| ModuleStep { name: (*name).to_owned(), key: None }).collect());
        let address = |block: &BlockAddress| Some(Address { module: module.clone(), ..block.as_str().parse().ok()? });
        let retypes = self.steps.iter().filter(|(step, ..)| matches!(step.action, WantedAction::Retype { .. }));
        let retyped: HashSet<_> = retypes.map(|(step, ..)| &step.from).collect();
        let is_moved = |block| retyped.contains(block) && self.has(BlockKind::Moved, block);

        let in_root = |&(wanted, file, line): &(&'a WantedStep, &'a str, usize)| {
            let is_superseded = retyped.contains(&wanted.to);
            let method = match wanted.action {
                WantedAction::Extract { .. } => Method::Import,
                _ if is_moved(&wanted.from) && (!is_superseded || is_moved(&wanted.to)) => Method::Moved,
                WantedAction::Retype { old_type_gone, .. } | WantedAction::Forget { old_type_gone } => {
                    let retype = matches!(wanted.action, WantedAction::Retype { handover: Handover::Type, .. })
                        && !is_superseded;
                    match (old_type_gone, may_use(Feature::Removed)) {
                        (true, _) => Method::Edit { retype, guard: Guard::NoSchema },
                        (false, true) if retype => Method::Edit { retype, guard: Guard::Blocks },
                        (false, true) => Method::RemoveAndImport,
                        (false, false) => Method::Edit { retype, guard: Guard::File },
                    }
                }
            };
            let is_removed_in_module = is_moved(&wanted.from) || self.has(BlockKind::Removed, &wanted.from);
            let (from, to) = (address(&wanted.from)?, address(&wanted.to)?);
            Some(RootStep { wanted, from, to, method, is_removed_in_module, is_superseded, file, line })
        };
        self.steps.iter().filter_map(in_root).collect()
    }
}

/// Whether the step comes from this run. A record does not store files and lines.
fn is_fresh(step: &WantedStep) -> bool {
    !step.file.is_empty()
}

/// The recorded steps that still fit the code: the new resource is declared or was retyped again, and the old one has
/// not come back.
fn live_steps<'a>(module: &'a Module, record: &'a Record) -> Vec<(&'a WantedStep, &'a str, usize)> {
    let (mut places, mut live) = (resources(module), Vec::new());
    for step in record.steps.iter().rev() {
        let is_retype = matches!(step.action, WantedAction::Retype { .. });
        let (file, line) = match places.get(&step.to) {
            _ if is_fresh(step) => (step.file.as_str(), step.line),
            None if step.is_forget() => (module.files.first().map_or("", |file| file.name.as_str()), 1),
            Some(_) if step.is_forget() => continue,
            Some(place) if !is_retype || !places.contains_key(&step.from) => *place,
            _ => continue,
        };
        if is_retype || step.is_forget() {
            places.insert(step.from.clone(), (file, line));
        }
        live.push((step, file, line));
    }
    live.reverse();
    live
}
