//! Finds the units that a `terragrunt.stack.hcl` generates, without generating them.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::config::{Config, doubt, needs_values, stored_values};
use super::evaluate::{Evaluator, Scope, Value};
use super::files::Files;
use super::source;
use crate::base::paths::resolved;
use crate::hcl::{Block, Expr};
use crate::model::Kind;
use crate::project::unit::{Concern, Doubt};
use crate::project::walk::{STACK_DIR, STACK_FILE, UNIT_FILE};

const MAX_NESTING: usize = 16;
const MAX_UNITS: usize = 20_000;

#[derive(Default)]
pub struct Stack {
    pub dir: PathBuf,
    /// Each unit, with the directory that it is copied from.
    pub units: Vec<(PathBuf, Config)>,
    /// The directories that it generates, each with the one that it is copied from.
    pub copies: Vec<(PathBuf, PathBuf)>,
    pub doubts: Vec<Doubt>,
}

impl Stack {
    /// A stack that lacks its `values` is only there for others to use, and generates nothing.
    pub fn read(files: &Files, dir: &Path) -> Self {
        let mut stack = Self { dir: dir.to_owned(), ..Self::default() };
        let values = stored_values(&Evaluator::new(files, dir, Vec::new()), dir);
        let Some(file) = files.get(&dir.join(STACK_FILE)) else { return stack };
        // One that has been generated gets its values from somewhere.
        if values.is_some() || (dir.join(STACK_DIR).is_dir() && needs_values(&file)) {
            stack.expand(files, dir, values, &[], &[]);
        } else if !needs_values(&file) {
            stack.expand(files, dir, Some(Value::Map([].into())), &[], &[]);
        }
        stack
    }

    /// Adds what the stack file in `dir` generates. `outer` are the copies that it lies in, and `above` the files that
    /// were read on the way to it.
    fn expand(
        &mut self,
        files: &Files,
        dir: &Path,
        values: Option<Value>,
        outer: &[(PathBuf, PathBuf)],
        above: &[PathBuf],
    ) {
        let evaluator = Evaluator::new(files, dir, outer.to_vec());
        let Some(file) = evaluator.read(&dir.join(STACK_FILE)) else { return };
        let scope = Rc::new(Scope::new(file.clone(), dir, values.map(|values| Value::map([("values", values)]))));
        if let Some(error) = file.error() {
            let message = format!("This does not parse ({}), so the stack's units were not upgraded.", error.message);
            let mut doubt = doubt(&file, &scope.span(""), "", Kind::Manual, Concern::Every, &message);
            doubt.finding.line = error.line;
            self.doubts.push(doubt);
        }
        for (.., block) in file.blocks().filter(|(.., block)| ["unit", "stack", "include"].contains(&block.ident())) {
            let written = block.body.value("source").or(block.body.value("path"));
            let (at, address) =
                (scope.span(written.map_or("", Expr::text)), format!("{}.{}", block.ident(), block.label(0)));
            let is_too_large = outer.len() >= MAX_NESTING || self.copies.len() >= MAX_UNITS;
            let (copy, source) = match places(&evaluator, &scope, block) {
                Ok(places) if !is_too_large => places,
                other => {
                    let too_large =
                        (Kind::Manual, "The stack is nested too deeply or too large, so this was not upgraded.");
                    let (kind, message) = other.err().unwrap_or(too_large);
                    self.doubts.push(doubt(&file, &at, &address, kind, Concern::Every, message));
                    continue;
                }
            };
            self.copies.push((copy.clone(), source.clone()));
            let copies = [outer, &[(copy.clone(), source.clone())]].concat();
            let values = block.body.value("values").map_or(Value::Map([].into()), |all| evaluator.follow(all, &scope));
            let read = Vec::from_iter(above.iter().cloned().chain(evaluator.reads.borrow().keys().cloned()));
            if block.ident() == "stack" {
                self.expand(files, &copy, Some(values), &copies, &read);
                continue;
            }
            let inner = Evaluator::new(files, &copy, copies);
            read.iter().for_each(|path| drop(inner.read(path)));
            let Some(unit_file) = inner.read(&copy.join(UNIT_FILE)) else { continue };
            let mut config = Config::read(&inner, unit_file, &copy, Some(values));
            config.unit.stack = Some(self.dir.clone());
            if block.body.blocks("autoinclude").next().is_some() {
                let message =
                    "tfhop does not read `autoinclude`, so any inputs and generated code in it were not upgraded.";
                config.doubts.push(doubt(&file, &at, &address, Kind::Review, Concern::Taken, message));
                config.unit.has_unseen_inputs = true;
            }
            self.units.push((source, config));
        }
    }
}

/// The directory that a block generates, and the one that it copies. An error is a finding.
fn places(evaluator: &Evaluator, scope: &Rc<Scope>, block: &Block) -> Result<(PathBuf, PathBuf), (Kind, &'static str)> {
    let setting = |name| evaluator.text(block.body.value(name)?, scope);
    let (source, path) = setting("source").zip(setting("path")).ok_or((
        Kind::Manual,
        "tfhop cannot work out what this generates without running Terragrunt, so it was not upgraded.",
    ))?;
    let local = |dir: &Path| source::local(&source, dir).filter(|found| !found.is_commit).map(|found| found.dir);
    let named = local(&scope.dir).ok_or((
        Kind::Manual,
        "The source of this is not on the disk, so it was not upgraded. Run tfhop in the repository that holds it, and \
         then move the `ref` here.",
    ))?;
    let file = if block.ident() == "stack" { STACK_FILE } else { UNIT_FILE };
    let candidates = [Some(evaluator.real(&named)), local(&evaluator.real(&scope.dir))];
    let found = candidates.into_iter().flatten().find(|dir| dir.join(file).is_file());
    let source = found.and_then(|dir| dunce::canonicalize(dir).ok());
    let source = source.ok_or((Kind::Manual, "The source of this does not exist, so it was not upgraded."))?;
    let is_in_place = setting("no_dot_terragrunt_stack").as_deref() == Some("true");
    Ok((resolved(&scope.dir.join(if is_in_place { "" } else { STACK_DIR }), &path), source))
}
