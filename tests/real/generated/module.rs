//! The files of one generated module, as they grow.

use std::collections::BTreeMap;

use super::dice::Dice;
use super::input::{Type, Variable};

/// Texts by relative path.
pub type Files = BTreeMap<String, String>;

#[derive(Default)]
pub struct Module {
    pub files: Files,
    pub variables: Vec<Variable>,
    names: usize,
}

impl Module {
    pub fn add(&mut self, file: &str, block: &str) {
        let text = self.files.entry(file.to_owned()).or_default();
        *text += &format!("{}{block}\n", if text.is_empty() { "" } else { "\n" });
    }

    /// A new name that starts with that of the resource or read which it serves. Findings are traced by that.
    pub fn name(&mut self, owner: &str) -> String {
        self.names += 1;
        format!("{owner}_{}", self.names)
    }

    /// Declares a local value, and refers to it.
    pub fn local(&mut self, owner: &str, value: &str) -> String {
        let name = self.name(owner);
        self.add("main.tf", &block("locals", &format!("{name} = {value}")));
        format!("local.{name}")
    }

    /// Declares a variable, and refers to it.
    pub fn variable(&mut self, owner: &str, type_: &Type, mut dice: Dice) -> String {
        let name = self.name(owner);
        let mut default = match dice.below(4) {
            1 | 2 if type_.is_nullable() => Some("null".to_owned()),
            1 => None,
            _ => Some(type_.not_null().literal(dice.fork())),
        };
        let mut lines = vec![format!("type = {}", if dice.percent(20) { "any".into() } else { type_.constraint() })];
        lines.extend(default.as_ref().map(|value| format!("default = {value}")));
        lines.extend((dice.percent(20) && !type_.is_nullable()).then(|| "nullable = false".to_owned()));
        let head = format!("variable \"{name}\"");
        self.add("variables.tf", &block(&head, &lines.join("\n")));
        if dice.percent(5) && default.is_some() {
            let value = default.insert(type_.literal(dice));
            self.add("override.tf", &block(&head, &format!("default = {value}")));
        }
        self.variables.push(Variable { name: name.clone(), type_: type_.clone(), default });
        format!("var.{name}")
    }
}

pub fn block(head: &str, body: &str) -> String {
    let lines: String = body.lines().map(|line| format!("  {line}\n")).collect();
    format!("{head} {{\n{lines}}}")
}
