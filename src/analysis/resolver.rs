//! What has been worked out about a group of modules, and the limits on working out more.

use std::cell::{Cell, OnceCell, RefCell};
use std::hash::{Hash, Hasher};
use std::rc::Rc;

use foldhash::HashMap;

use super::origin::{Nullness, Origin};
use crate::hcl::Expr;
use crate::model::BlockAddress;
use crate::project::{BlockId, Declarations, ModuleId, Project, is_fixture};

/// A longer chain of locals and variables counts as unknown, which keeps the stack bounded.
const MAX_DEPTH: usize = 400;
/// These bound the time for one value, which could otherwise double with each local or `for`. The limit grows with the
/// callers of a shared module, since each adds its own origins.
const MAX_ORIGINS: usize = 5_000;
const ORIGINS_PER_CALLER: usize = 200;
const STEPS_PER_ORIGIN: usize = 10;

/// What is worked out once and remembered.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Question {
    /// A variable, local or output.
    Named(ModuleId, BlockAddress),
    /// The elements of a large list or object that is written out.
    Elements(Node),
}

impl Question {
    pub fn named(module: ModuleId, kind: &str, name: &str) -> Self {
        Self::Named(module, BlockAddress::new(kind, name, ""))
    }
}

/// An expression that goes by identity, since comparing its text would cost as much as is saved.
#[derive(Clone)]
pub(super) struct Node(pub Expr);

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.0.is(&other.0)
    }
}

impl Eq for Node {}

impl Hash for Node {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.text().len().hash(state);
    }
}

/// The origins that answer a question, and whether a limit cut them short. It is `None` while they are being worked
/// out, which only a cycle of references gets to see.
type Answer<'a> = Option<(Vec<Origin<'a>>, bool)>;

type Declared<'a> = HashMap<ModuleId, OnceCell<Declarations<'a>>>;

/// Answers questions about values in a group of modules that call each other.
///
/// Its answers hold for every input that a module can be given. Callers, defaults and variable files only add to the
/// values that a variable may have. [`Resolver::deployed`] answers for the inputs in sight alone.
pub struct Resolver<'a> {
    pub project: &'a Project,
    /// Set when some value was followed only as far as the limits allow.
    pub is_cut_short: Cell<bool>,
    /// `None` in the deployed view itself.
    deployed: Option<Box<Self>>,
    /// Among many resources, those with the same number count as one. A resource without a number has 0.
    kinds: Option<Rc<HashMap<BlockId, u64>>>,
    declarations: Rc<Declared<'a>>,
    answers: RefCell<HashMap<Question, Answer<'a>>>,
    max_origins: usize,
    /// How deep and how long the value at hand has been followed.
    depth: Cell<usize>,
    steps: Cell<usize>,
}

impl<'a> Resolver<'a> {
    pub fn new(project: &'a Project, group: &[ModuleId]) -> Self {
        let callers = group.iter().map(|&id| project.modules[id].callers.len()).max().unwrap_or_default();
        let declarations = Rc::new(group.iter().map(|&id| (id, OnceCell::new())).collect());
        Self::with(project, declarations, MAX_ORIGINS.max(callers * ORIGINS_PER_CALLER), None)
    }

    /// A new resolver that keeps one resource of each of the `kinds` where a value may be any of many.
    pub fn grouping(&self, kinds: HashMap<BlockId, u64>) -> Self {
        Self::with(self.project, self.declarations.clone(), self.max_origins, Some(Rc::new(kinds)))
    }

    fn with(
        project: &'a Project,
        declarations: Rc<Declared<'a>>,
        max_origins: usize,
        kinds: Option<Rc<HashMap<BlockId, u64>>>,
    ) -> Self {
        let view = |deployed| Self {
            project,
            is_cut_short: Cell::new(false),
            deployed,
            kinds: kinds.clone(),
            declarations: declarations.clone(),
            answers: RefCell::default(),
            max_origins,
            depth: Cell::new(0),
            steps: Cell::new(0),
        };
        view(Some(Box::new(view(None))))
    }

    /// The view in which a module has only the inputs that its callers give it, and a root those of its variable files
    /// and defaults. It is for choices that cannot be left to Terraform, and for following links between modules.
    pub fn deployed(&self) -> &Self {
        self.deployed.as_deref().unwrap_or(self)
    }

    pub fn is_for_any_input(&self) -> bool {
        self.deployed.is_some()
    }

    pub fn modules(&self) -> impl Iterator<Item = ModuleId> {
        self.declarations.keys().copied()
    }

    pub fn declarations(&self, module: ModuleId) -> &Declarations<'a> {
        self.declarations[&module].get_or_init(|| Declarations::of(module, &self.project.modules[module]))
    }

    /// Whether the module's inputs come from outside the code at hand: it is a root or a unit's source, or only its
    /// examples call it.
    pub fn is_open(&self, id: ModuleId) -> bool {
        let module = &self.project.modules[id];
        let is_example = |&(caller, _): &(ModuleId, usize)| {
            let caller = &self.project.modules[caller];
            !caller.has_backend && (is_fixture(&caller.dir, &module.dir) || caller.dir.starts_with(&module.dir))
        };
        module.is_root || module.callers.iter().all(is_example) || self.project.units_of(id).next().is_some()
    }

    /// Whether the block is one of the `kinds`, which are those that rules have changed.
    pub(super) fn is_changed(&self, block: BlockId) -> bool {
        self.kinds.as_ref().is_some_and(|kinds| kinds.contains_key(&block))
    }

    pub(super) fn distinct(&self, origins: Vec<Origin<'a>>) -> Vec<Origin<'a>> {
        Origin::distinct(origins, self.kinds.as_deref())
    }

    /// Runs one step of the analysis, and drops repeats from its result. Past a limit, the value counts as unknown.
    pub(super) fn bounded(&self, step: impl FnOnce() -> Vec<Origin<'a>>) -> Vec<Origin<'a>> {
        let (depth, limit) = (self.depth.get(), self.max_origins);
        self.steps.set(if depth == 0 { 0 } else { self.steps.get() + 1 });
        self.depth.set(depth + 1);
        let found = (depth <= MAX_DEPTH && self.steps.get() <= limit * STEPS_PER_ORIGIN).then(|| self.distinct(step()));
        self.depth.set(depth);
        found.filter(|found| found.len() <= limit).unwrap_or_else(|| {
            self.is_cut_short.set(true);
            vec![Origin::Opaque(Nullness::Maybe)]
        })
    }

    /// Works out the answer, unless that has been done before.
    pub(super) fn remember(&self, key: Question, work_out: impl FnOnce() -> Vec<Origin<'a>>) -> Vec<Origin<'a>> {
        if let Some(answer) = self.answers.borrow().get(&key) {
            let Some((known, is_cut)) = answer else { return vec![Origin::Opaque(Nullness::Maybe)] };
            self.is_cut_short.update(|was_cut| was_cut || *is_cut);
            return known.clone();
        }
        let was_cut = self.is_cut_short.take();
        self.answers.borrow_mut().insert(key.clone(), None);
        let origins = self.distinct(work_out());
        self.answers.borrow_mut().insert(key, Some((origins.clone(), self.is_cut_short.get())));
        self.is_cut_short.update(|is_cut| is_cut || was_cut);
        origins
    }
}
