//! Whether a rule answers for a listed change.

use super::load::expression::Uses;
use super::{Conversion, Convert, Operation, Rule, Set, SetValue, Shape};
use crate::hcl::Expr;
use crate::schema::{Aspect, Change, ChangeKind, Subject};

/// What a rule does about a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Edit,
    Advice,
}

impl Rule {
    /// Unlike [`Rule::covers`], this depends on the kind of change: a `remove` is about its path, but does not supply
    /// it once it is required.
    pub fn answer(&self, change: &Change) -> Option<Answer> {
        let is_answer = match &change.kind {
            _ if self.subject == Subject::Module
                && matches!(self.operation, Operation::Retype(_))
                && !change.path.is_empty() =>
            {
                let answers = self.operation.nested().iter().filter_map(|nested| nested.answer(change));
                return answers.min_by_key(|answer| *answer != Answer::Edit);
            }
            _ if let Some(names_it) = self.converts_around(&change.path) => names_it,
            ChangeKind::Replaces | ChangeKind::Updates => self.answers_replacement(&change.path),
            ChangeKind::NewDefault { .. } | ChangeKind::NotComputed => self.answers_omission(&change.path),
            _ => self.answers_schema_change(change),
        };
        let advises =
            matches!(self.operation, Operation::Flag(_) | Operation::Set(Set { value: SetValue::Unknown, .. }));
        is_answer.then_some(if advises { Answer::Advice } else { Answer::Edit })
    }

    /// For a rule that converts, in place, an input that holds `path`: whether its expression names that key. Most such
    /// rules change only the outer shape.
    fn converts_around(&self, path: &[String]) -> Option<bool> {
        let Operation::Convert(Convert { value: Conversion::Value(value), from, to, .. }) = &self.operation else {
            return None;
        };
        let mut words = value.text().split(|c: char| !c.is_alphanumeric() && c != '_');
        let is_around = self.subject == Subject::Module && from == to && self.is_above(path);
        is_around.then(|| words.any(|word| word == path[path.len() - 1]))
    }

    fn answers_schema_change(&self, change: &Change) -> bool {
        let (operation, path) = (&self.operation, &change.path[..]);
        let (at, under) = (path == operation.path(), self.is_above(path));
        let consumed = operation.consumed().any(|sibling| path.starts_with(&sibling));
        // These two concern code that does not write the path.
        let when_absent = change.kind == ChangeKind::Required || change.kind.aspect() == Aspect::Omission;
        let writes = self.writes(path) && when_absent;
        match operation {
            Operation::Retype(_) | Operation::Fold(_) => true,
            Operation::Dissolve(dissolve) => path.starts_with(&dissolve.path),
            Operation::Expect => false,
            Operation::Moved(moved) => !path.is_empty() && moved.path.starts_with(path),
            _ if path.is_empty() && !matches!(operation, Operation::Flag(_)) => false,
            Operation::Extract(extract) => extract.names.contains(&path[0]) || extract.reads.contains(&path[0]),
            Operation::Remove(_) => under || at && !when_absent,
            Operation::Set(_) => writes,
            Operation::Convert(convert) => {
                let computes = matches!(convert.value, Conversion::Value(_));
                let supplies = computes || convert.default.is_some();
                let moves = convert.from != convert.to;
                match change.kind {
                    _ if under => moves || computes,
                    ChangeKind::Required => writes && (supplies || moves),
                    ChangeKind::Default { .. } => (writes || at) && supplies,
                    _ => at || consumed,
                }
            }
            Operation::Relink(_) => writes || !when_absent && (at || consumed),
            Operation::Reshape(reshape) => {
                let keeps_names = matches!(reshape.shape, Shape::Object { value: None } | Shape::List { value: None });
                writes || at && !when_absent || under && (!keeps_names || reshape.from != reshape.to)
            }
            Operation::Flag(_) => at || self.flags_around(path) || when_absent && self.asks_about(path),
        }
    }

    /// Only a rule that fires where `path` is left out can answer for what that now means.
    fn answers_omission(&self, path: &[String]) -> bool {
        match &self.operation {
            Operation::Set(_) => self.writes(path),
            Operation::Convert(convert) if self.writes(path) && !self.is_above(path) => {
                let takes_null = matches!(&convert.value, Conversion::Value(value) if tests_for_null(value));
                convert.default.is_some() || takes_null
            }
            Operation::Flag(_) => self.flags_around(path) || self.asks_about(path),
            _ => self.takes_away(path),
        }
    }

    /// The remedy may be another argument, which a rule then sets wherever `path` is in use.
    fn answers_replacement(&self, path: &[String]) -> bool {
        match &self.operation {
            Operation::Flag(flagged) => **flagged == *path || self.flags_around(path) || self.asks_about(path),
            Operation::Set(_) => self.asks_about(path),
            Operation::Remove(remove) if *remove.path == *path => true,
            _ => self.takes_away(path),
        }
    }

    /// Whether the block or type that holds `path` is gone after the rule.
    fn takes_away(&self, path: &[String]) -> bool {
        match &self.operation {
            Operation::Retype(_) | Operation::Fold(_) => true,
            Operation::Dissolve(dissolve) => path.starts_with(&dissolve.path),
            Operation::Extract(extract) => extract.names.contains(&path[0]),
            Operation::Remove(_) => self.is_above(path),
            Operation::Convert(convert) => self.is_above(path) && convert.from != convert.to,
            Operation::Reshape(reshape) => self.is_above(path) && reshape.from != reshape.to,
            Operation::Set(_) | Operation::Flag(_) | Operation::Relink(_) => false,
            Operation::Moved(_) | Operation::Expect => false,
        }
    }

    /// Advice about a whole block covers a part of it only if it stops the run or asks about that part.
    fn flags_around(&self, path: &[String]) -> bool {
        let is_unconditional = self.when.is_none() && (self.manual.is_some() || !self.operation.path().is_empty());
        self.is_above(path) && (is_unconditional || self.asks_about(path))
    }

    fn is_above(&self, path: &[String]) -> bool {
        let own = self.operation.path();
        path.len() > own.len() && path.starts_with(own)
    }

    fn writes(&self, path: &[String]) -> bool {
        self.operation.target().is_some_and(|target| target.starts_with(path))
    }

    /// Whether the guard names the last part of `path`.
    fn asks_about(&self, path: &[String]) -> bool {
        let (Some(when), Some(name)) = (&self.when, path.last()) else { return false };
        Uses::of(when).paths.iter().any(|used| used.contains(name))
    }
}

fn tests_for_null(value: &Expr) -> bool {
    value.any(&mut |node| {
        let compares = node.branches().is_none() && node.children().any(Expr::is_null);
        compares || matches!(node.function_name(), Some("coalesce" | "has"))
    })
}
