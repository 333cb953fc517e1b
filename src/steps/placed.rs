//! A module's step as one root sees it: with a whole address, and the safest method that its Terraform allows.

use std::collections::HashSet;

use super::blocks::{BlockKind, Key};
use super::dialect::Feature;
use crate::model::{Address, Finding, Handover, Kind, ModulePath, ModuleStep, WantedAction, WantedStep};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// The module's `moved` block does it all.
    Moved,
    /// A new resource takes on something that exists; nothing leaves the state.
    Adopt,
    /// `removed`, and an import.
    Forget,
    /// A state edit that changes the type, or takes the object out for an import.
    Edit { retype: bool, guard: Guard },
}

/// What keeps the new code from destroying the old object while the state is still unedited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// The plan fails, because the provider no longer knows the type.
    NoSchema,
    /// `removed` and `import` blocks, which have nothing left to do after the edit.
    Blocks,
    /// A file that makes every plan fail until it is deleted.
    File,
}

#[derive(Debug)]
pub struct Placed<'a> {
    pub wanted: &'a WantedStep,
    /// Without keys.
    pub from: Address,
    pub to: Address,
    pub method: Method,
    /// Its own module has the `removed` block, so the root needs none.
    pub is_removed_in_module: bool,
    /// A later step replaces `to` in its turn.
    pub is_superseded: bool,
    pub file: &'a str,
    pub line: usize,
}

/// What is known of one module's steps before any root is looked at.
#[derive(Default)]
pub struct ModuleSteps {
    /// Those that still fit the code, oldest first, with `file` and `line`.
    pub steps: Vec<WantedStep>,
    /// Its `moved` and `removed` blocks, the ones about to be written included.
    pub blocks: HashSet<Key>,
}

impl ModuleSteps {
    /// `calls` lead from the root to the module, and `can` says which blocks the root may use.
    pub fn place<'a>(&'a self, calls: &[&str], can: &dyn Fn(Feature) -> bool) -> Vec<Placed<'a>> {
        let module = ModulePath(calls.iter().map(|name| ModuleStep { name: (*name).to_owned(), key: None }).collect());
        let address = |block: &str| Some(Address { module: module.clone(), ..block.parse().ok()? });
        let has = |kind, step: &WantedStep| self.blocks.contains(&Key::new(kind, step.from.as_str()));
        let retypes = || self.steps.iter().filter(|step| matches!(step.action, WantedAction::Retype { .. }));
        let replaced: HashSet<&str> = retypes().map(|step| step.from.as_str()).collect();
        let moved: HashSet<&str> = retypes().filter(|s| has(BlockKind::Moved, s)).map(|s| s.from.as_str()).collect();

        let place = |wanted: &'a WantedStep| {
            let is_superseded = replaced.contains(wanted.to.as_str());
            let is_moved = moved.contains(wanted.from.as_str());
            let method = match wanted.action {
                WantedAction::Extract { .. } => Method::Adopt,
                _ if is_moved && (!is_superseded || moved.contains(wanted.to.as_str())) => Method::Moved,
                WantedAction::Retype { handover, old_type_gone, .. } => {
                    let retype = handover == Handover::Type && !is_superseded;
                    match (old_type_gone, can(Feature::Removed)) {
                        (true, _) => Method::Edit { retype, guard: Guard::NoSchema },
                        (false, true) if retype => Method::Edit { retype, guard: Guard::Blocks },
                        (false, true) => Method::Forget,
                        (false, false) => Method::Edit { retype, guard: Guard::File },
                    }
                }
            };
            let is_removed_in_module = is_moved || has(BlockKind::Removed, wanted);
            let (from, to, file, line) =
                (address(wanted.from.as_str())?, address(wanted.to.as_str())?, &wanted.file, wanted.line);
            Some(Placed { wanted, from, to, method, is_removed_in_module, is_superseded, file, line })
        };
        self.steps.iter().filter_map(place).collect()
    }
}

impl Placed<'_> {
    pub fn is_retype(&self) -> bool {
        self.method != Method::Adopt
    }

    pub fn imports(&self) -> bool {
        !matches!(self.method, Method::Moved | Method::Edit { retype: true, guard: Guard::NoSchema | Guard::File })
    }

    pub fn needs_removed_block(&self) -> bool {
        matches!(self.method, Method::Forget | Method::Edit { guard: Guard::Blocks, .. })
    }

    pub fn finding(&self, kind: Kind, message: String) -> Finding {
        Finding::new(&self.wanted.rule, kind, self.file, self.line, self.wanted.to.as_str(), message)
    }
}
