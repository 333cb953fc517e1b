//! What has been worked out about a group of modules, and the limits on working out more.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;

use super::origin::{Nullness, Origin};
use crate::model::BlockAddress;
use crate::project::{Declarations, ModuleId, Project};

/// A longer chain of locals and variables counts as unknown, which keeps the stack bounded.
const MAX_DEPTH: usize = 400;
/// These bound the time for one value, which could otherwise double with each local or `for`. The limit grows with the
/// callers of a shared module, since each adds its own origins.
const MAX_ORIGINS: usize = 5_000;
const ORIGINS_PER_CALLER: usize = 200;
const STEPS_PER_ORIGIN: usize = 10;

/// The origins of a variable, local or output, and whether a limit cut them short. It is `None` while they are being
/// worked out, which only a cycle of references gets to see.
type Answer<'a> = Option<(Vec<Origin<'a>>, bool)>;

/// Answers questions about values in a group of modules that call each other.
pub struct Resolver<'a> {
    pub project: &'a Project,
    /// Set when some value was followed only as far as the limits allow.
    pub is_cut_short: Cell<bool>,
    declarations: HashMap<ModuleId, OnceCell<Declarations<'a>>>,
    answers: RefCell<HashMap<(ModuleId, BlockAddress), Answer<'a>>>,
    max_origins: usize,
    /// How deep and how long the value at hand has been followed.
    depth: Cell<usize>,
    steps: Cell<usize>,
}

impl<'a> Resolver<'a> {
    pub fn new(project: &'a Project, group: &[ModuleId]) -> Self {
        let callers = group.iter().map(|&id| project.modules[id].callers.len()).max().unwrap_or_default();
        Self {
            project,
            is_cut_short: Cell::new(false),
            declarations: group.iter().map(|&id| (id, OnceCell::new())).collect(),
            answers: RefCell::default(),
            max_origins: MAX_ORIGINS.max(callers * ORIGINS_PER_CALLER),
            depth: Cell::new(0),
            steps: Cell::new(0),
        }
    }

    pub fn declarations(&self, module: ModuleId) -> &Declarations<'a> {
        self.declarations[&module].get_or_init(|| Declarations::of(module, &self.project.modules[module]))
    }

    /// Whether code that is not at hand may call the module. Callers inside it are its examples, not its users.
    pub fn is_open(&self, id: ModuleId) -> bool {
        let module = &self.project.modules[id];
        module.callers.iter().all(|&(caller, _)| self.project.modules[caller].dir.starts_with(&module.dir))
    }

    /// Runs one step of the analysis, and drops repeats from its result. Past a limit, the value counts as unknown.
    pub(super) fn bounded(&self, step: impl FnOnce() -> Vec<Origin<'a>>) -> Vec<Origin<'a>> {
        let (depth, limit) = (self.depth.get(), self.max_origins);
        self.steps.set(if depth == 0 { 0 } else { self.steps.get() + 1 });
        self.depth.set(depth + 1);
        let found =
            (depth <= MAX_DEPTH && self.steps.get() <= limit * STEPS_PER_ORIGIN).then(step).map(Origin::distinct);
        self.depth.set(depth);
        found.filter(|found| found.len() <= limit).unwrap_or_else(|| {
            self.is_cut_short.set(true);
            vec![Origin::Opaque(Nullness::Maybe)]
        })
    }

    /// Works out the origins of one variable, local or output, unless that has been done before.
    pub(super) fn remember(
        &self,
        module: ModuleId,
        kind: &str,
        name: &str,
        work_out: impl FnOnce() -> Vec<Origin<'a>>,
    ) -> Vec<Origin<'a>> {
        let key = (module, BlockAddress::new(kind, name, ""));
        if let Some(answer) = self.answers.borrow().get(&key) {
            let Some((known, is_cut)) = answer else { return vec![Origin::Opaque(Nullness::Maybe)] };
            self.is_cut_short.update(|was_cut| was_cut || *is_cut);
            return known.clone();
        }
        let was_cut = self.is_cut_short.take();
        self.answers.borrow_mut().insert(key.clone(), None);
        let origins = Origin::distinct(work_out());
        self.answers.borrow_mut().insert(key, Some((origins.clone(), self.is_cut_short.get())));
        self.is_cut_short.update(|is_cut| is_cut || was_cut);
        origins
    }
}
