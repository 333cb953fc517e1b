//! What a unit takes from other configurations: the outputs of its dependencies, and the `inputs` of the files that it
//! reads.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde_json::json;

use super::evaluate::{Evaluator, Scope, Value};
use crate::base::paths::resolved;
use crate::hcl::{Block, Expr, Item};
use crate::project::embedded::BorrowedInput;
use crate::project::unit::Dependency;

/// The files that one unit evaluates.
pub struct Neighbours<'e> {
    evaluator: &'e Evaluator<'e>,
    /// Its own file and its includes.
    own: Vec<Rc<Scope>>,
    /// Those that `read_terragrunt_config` reads, directly or not, with their includes.
    read: Vec<Rc<Scope>>,
}

fn nodes(scope: &Scope) -> impl Iterator<Item = &Expr> {
    scope.body().into_iter().flat_map(|body| &body.items).flat_map(Item::values).flat_map(Expr::nodes)
}

fn with_includes(evaluator: &Evaluator, scope: &Rc<Scope>) -> Vec<Rc<Scope>> {
    let included = evaluator.includes(scope).iter().filter_map(|include| include.scope.clone());
    included.chain([scope.clone()]).collect()
}

/// The object and the name in `object.name`, `object["name"]` or `lookup(object, "name", …)`.
fn selection(node: &Expr) -> Option<(&Expr, String)> {
    match node.arguments_of("lookup").as_deref() {
        Some(&[object, name, ..]) => Some((object.bare(), name.as_string()?)),
        _ => node.selected_name().map(|name| (node.child(0).bare(), name.to_owned())),
    }
}

impl<'e> Neighbours<'e> {
    pub fn find(evaluator: &'e Evaluator<'e>, unit: &Rc<Scope>) -> Self {
        let (own, mut read) = (with_includes(evaluator, unit), Vec::new());
        let (mut waiting, mut seen) = (own.clone(), HashSet::from([unit.file.path.clone()]));
        while let Some(scope) = waiting.pop() {
            for call in nodes(&scope).filter(|node| node.function_name() == Some("read_terragrunt_config")) {
                if let Value::Config(other) = evaluator.follow(call, &scope)
                    && seen.insert(other.file.path.clone())
                {
                    let found = with_includes(evaluator, &other);
                    waiting.extend_from_slice(&found);
                    read.extend(found);
                }
            }
        }
        Self { evaluator, own, read }
    }

    /// `merged` are the files whose blocks are the unit's own.
    pub fn dependencies<'s>(&self, merged: impl Iterator<Item = &'s Rc<Scope>>, dir: &Path) -> Vec<Dependency> {
        let (evaluator, mut found) = (self.evaluator, Vec::<Dependency>::new());
        for scope in merged {
            for block in scope.blocks("dependency") {
                let setting = |name| evaluator.text(block.body.value(name)?, scope);
                let name = Some(block.label(0).to_owned());
                let earlier = found.iter().position(|earlier| earlier.name == name).map(|index| found.remove(index));
                let has_mocks = block.body.value("mock_outputs").is_some() || earlier.iter().any(|one| one.has_mocks);
                let dir = self.target(block, scope).or(earlier.map(|earlier| earlier.dir));
                let dir = dir.filter(|_| setting("enabled").as_deref() != Some("false"));
                found.extend(dir.map(|dir| Dependency { name, dir, module: None, has_mocks }));
            }
            let lists = scope.blocks("dependencies").filter_map(|block| block.body.value("paths"));
            let paths = lists.flat_map(|list| evaluator.evaluate(list, scope).elements()).flatten();
            let dirs = paths.filter_map(|(_, path)| Some(self.unit_dir(dir, &evaluator.text(&path, scope)?)));
            found.extend(dirs.map(|dir| Dependency { name: None, dir, module: None, has_mocks: false }));
        }
        for (block, scope) in self.borrowed_blocks() {
            // The unit's own `dependency.NAME` does not lead there.
            let name = Some(format!("{}:{}", scope.file.name, block.label(0)));
            let has_mocks = block.body.value("mock_outputs").is_some();
            let other = self.target(block, scope).filter(|other| other != dir);
            found.extend(other.map(|dir| Dependency { name, dir, module: None, has_mocks }));
        }
        found
    }

    /// See [`crate::project::unit::Unit::borrowed_dependencies`]. A merge strategy that is not known counts as deep.
    pub fn borrowed_dependencies(&self) -> Vec<(String, serde_json::Value)> {
        let evaluator = self.evaluator;
        let rendered = |(block, scope): (&Block, &Rc<Scope>)| {
            let setting = |name| block.body.value(name).map(|value| evaluator.text(value, scope));
            let mocks = block.body.value("mock_outputs").map(|mocks| {
                let mocks = evaluator.follow(mocks, scope);
                let value =
                    |name: &str| evaluator.force(&evaluator.select(&mocks, name)).value().unwrap_or(true.into());
                match evaluator.keys(&mocks) {
                    (names, true) => names.iter().map(|name| (name.clone(), value(name))).collect(),
                    _ => serde_json::Value::Bool(true),
                }
            });
            let strategy = setting("mock_outputs_merge_strategy_with_state");
            let block_json = json!({
                "config_path": self.target(block, scope).map(|dir| dir.to_string_lossy().into_owned()),
                "skip": setting("skip_outputs").flatten().map(|text| text == "true"),
                "mock_outputs": mocks,
                "mock_outputs_merge_with_state":
                    setting("mock_outputs_merge_with_state").map(|text| text.as_deref() != Some("false")),
                "mock_outputs_merge_strategy_with_state":
                    strategy.map(|text| text.unwrap_or_else(|| "deep_map_only".to_owned())),
            });
            (block.label(0).to_owned(), block_json)
        };
        self.borrowed_blocks().map(rendered).collect()
    }

    pub fn borrowed_inputs(&self) -> Vec<BorrowedInput> {
        let mut found = Vec::new();
        for scope in self.own.iter().chain(&self.read) {
            let selections = Vec::from_iter(nodes(scope).filter_map(|node| Some((node, selection(node)?))));
            for (inputs, (config, _)) in selections.iter().filter(|(_, (_, name))| name == "inputs") {
                let name = selections.iter().find(|(_, (object, _))| object.is(inputs)).map(|(_, (_, name))| name);
                let hosts = self.hosts(config, scope).into_iter();
                found.extend(hosts.map(|host| BorrowedInput { host, name: name.cloned() }));
            }
        }
        found
    }

    /// The files whose `inputs` are those of `config`. `None` stands for any.
    fn hosts(&self, config: &Expr, scope: &Rc<Scope>) -> Vec<Option<PathBuf>> {
        let evaluator = self.evaluator;
        if matches!(config.root().as_name(), Some("values" | "feature"))
            || matches!(config.dotted().as_deref(), Some(["dependency", _, "outputs", ..]))
        {
            return Vec::new();
        }
        let host = |scope: &Rc<Scope>| Some(scope.file.path.clone());
        let hosts = |branch| match branch {
            Value::Config(other) => Vec::from_iter(with_includes(evaluator, &other).iter().map(host)),
            Value::Unknown => vec![None],
            // It is computed, as by `merge` or in a `for`, so it may be any of those that the unit has at hand.
            Value::Code(expr, _) if expr.entries().is_none() && expr.function_name() != Some("yamldecode") => {
                self.own[..self.own.len() - 1].iter().chain(&self.read).map(host).collect()
            }
            _ => Vec::new(),
        };
        evaluator.branches(&Value::Code(config.clone(), scope.clone())).into_iter().flat_map(hosts).collect()
    }

    fn borrowed_blocks(&self) -> impl Iterator<Item = (&Block, &Rc<Scope>)> {
        let blocks = self.read.iter().flat_map(|scope| scope.blocks("dependency").map(move |block| (block, scope)));
        blocks.filter(|(block, scope)| {
            block.body.value("enabled").and_then(|value| self.evaluator.text(value, scope)).as_deref() != Some("false")
        })
    }

    /// The unit that a `dependency` block names.
    fn target(&self, block: &Block, scope: &Rc<Scope>) -> Option<PathBuf> {
        Some(self.unit_dir(&scope.dir, &self.evaluator.text(block.body.value("config_path")?, scope)?))
    }

    fn unit_dir(&self, from: &Path, path: &str) -> PathBuf {
        let path = resolved(from, path);
        let dir = if self.evaluator.real(&path).is_file() { resolved(&path, "..") } else { path };
        dunce::canonicalize(&dir).unwrap_or(dir)
    }
}
