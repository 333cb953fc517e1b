//! Every path that a block may have, followed through a sequence of rules.

use std::collections::BTreeMap;

use crate::rules::load::expression::Uses;
use crate::rules::{Conversion, Operation, Rule, Shape};
use crate::schema::{Block, Field, Mode, Type};

/// One argument or block, with all that may be inside it.
#[derive(Clone, Debug, Default)]
pub struct Outline<'a> {
    pub children: BTreeMap<String, Outline<'a>>,
    /// The field of the old schema. `None` once a rule has computed or reshaped the value.
    pub field: Option<&'a Field>,
    /// Only references can name it.
    pub read_only: bool,
    /// Every configuration has it wherever its parent is written.
    pub always: bool,
    /// A rule tells the user about it, so it need not fit.
    pub flagged: bool,
    /// A rule says how reads of a list that became a set are converted.
    pub converted: bool,
    /// A rule with a guard took it, so later rules may still meet it.
    pub leftover: bool,
    /// It was in its block before another block was moved onto that.
    pub predates_move: bool,
    /// A rule computed it, so its members are not known.
    pub opaque: bool,
    /// The rule that put it here.
    pub by: Option<&'a Rule>,
}

impl<'a> Outline<'a> {
    /// The union of a type's blocks, oldest first.
    pub fn of(blocks: impl IntoIterator<Item = &'a Block>) -> Self {
        let mut outline = Self::default();
        blocks.into_iter().for_each(|block| outline.add(block));
        outline
    }

    fn add(&mut self, block: &'a Block) {
        for (name, field) in &block.fields {
            let child = self.children.entry(name.clone()).or_insert(Self { read_only: true, ..Self::default() });
            child.field = Some(field);
            child.read_only &= !field.settable();
            child.always = matches!(field.mode, Mode::Required | Mode::Unknown);
            field.kind.block().into_iter().for_each(|block| child.add(block));
        }
    }

    pub fn get(&self, path: &[String]) -> Option<&Self> {
        path.iter().try_fold(self, |outline, name| outline.children.get(name))
    }

    fn get_mut(&mut self, path: &[String]) -> Option<&mut Self> {
        path.iter().try_fold(self, |outline, name| outline.children.get_mut(name))
    }

    pub fn take(&mut self, path: &[String]) -> Option<Self> {
        let (name, parents) = path.split_last()?;
        self.get_mut(parents)?.children.remove(name)
    }

    pub fn put(&mut self, path: &[String], mut new: Self) {
        let Some((name, parents)) = path.split_last() else { return };
        // A block that is created for a value never lacks it.
        new.always |= self.get(parents).is_none();
        let mut parent = self;
        for name in parents {
            let created = Self { by: new.by, always: true, read_only: new.read_only, ..Self::default() };
            parent = parent.children.entry(name.clone()).or_insert(created);
        }
        let existing = parent.children.remove(name).unwrap_or_default();
        let slot = parent.children.entry(name.clone()).or_insert(new);
        slot.always |= existing.always;
        slot.flagged |= existing.flagged;
        for (name, child) in existing.children {
            slot.children.entry(name).or_insert(Self { predates_move: true, ..child });
        }
    }

    /// Marks what a guard asks about as present: either it is there when the rule fires, or the rule reports it.
    pub fn trust_guard(&mut self, rule: &Rule) {
        let (source, parent) = (rule.operation.path(), rule.operation.parent());
        for used in rule.when.iter().flat_map(|when| Uses::of(when).paths) {
            let used = &used[usize::from(used[0] == "old" || used[0] == "self")..];
            for path in [[parent, used].concat(), [source, used].concat()] {
                self.get_mut(&path).into_iter().for_each(|asked| asked.always = true);
            }
        }
    }

    /// Applies a rule that stays within its block. A guard is taken to hold.
    pub fn apply(&mut self, rule: &'a Rule) {
        let source = rule.operation.path();
        let before = self.get(source).filter(|_| rule.when.is_some()).cloned();
        self.perform(rule);
        if let Some(before) = before.filter(|_| self.get(source).is_none()) {
            self.put(source, Self { leftover: true, ..before });
        }
    }

    fn perform(&mut self, rule: &'a Rule) {
        let operation = &rule.operation;
        let source = operation.path();
        let value = |read_only| Self { by: Some(rule), always: true, read_only, ..Self::default() };
        let consumed = operation.consumed().filter_map(|path| self.take(&path)).count();
        match operation {
            Operation::Remove(_) | Operation::Dissolve(_) => drop(self.take(source)),
            Operation::Flag(_) => {
                self.trust_guard(rule);
                if let Some((name, parent)) = source.last().zip(self.get_mut(operation.parent())) {
                    parent.children.entry(name.clone()).or_default().flagged = true;
                }
            }
            Operation::Set(set) => {
                if let Some(existing) = self.get_mut(source) {
                    (existing.always, existing.by) = (true, Some(rule));
                } else if set.create || self.get(operation.parent()).is_some() {
                    self.put(source, value(false));
                }
            }
            Operation::Convert(convert) => {
                let old = if convert.keep { self.get(source).cloned() } else { self.take(source) };
                let Some(old) = old.or_else(|| (consumed > 0).then(Self::default)) else { return };
                let new = match convert.value {
                    Conversion::Value(_) => Self { opaque: true, ..value(old.read_only) },
                    // Only references change, and they no longer need the path.
                    Conversion::Same if convert.from == convert.to && convert.read.is_some() => {
                        Self { flagged: old.flagged || old.read_only, converted: true, ..old }
                    }
                    _ => Self {
                        by: Some(rule),
                        leftover: false,
                        predates_move: false,
                        always: old.always || convert.default.is_some(),
                        converted: old.converted || convert.becomes.is_some() || convert.read.is_some(),
                        ..old
                    },
                };
                self.put(&convert.to, new);
            }
            Operation::Relink(relink) => {
                if let Some(old) = self.take(source) {
                    self.put(&relink.to, value(old.read_only));
                }
            }
            Operation::Reshape(reshape) => {
                let Some(old) = self.take(source) else { return };
                let children = match &reshape.shape {
                    Shape::Object { value: None } | Shape::List { value: None } => old.children,
                    Shape::Blocks { fields } | Shape::Block { fields } => {
                        fields.iter().map(|(name, _)| (name.clone(), value(old.read_only))).collect()
                    }
                    _ => BTreeMap::new(),
                };
                self.put(&reshape.to, Self { children, ..value(old.read_only) });
            }
            Operation::Retype(_)
            | Operation::Extract(_)
            | Operation::Fold(_)
            | Operation::Moved(_)
            | Operation::Expect => {}
        }
    }

    /// Why `new` would not accept the value or would read it differently, and what to do about that.
    pub fn mismatch(&self, new: &Field) -> Option<(String, &'static str)> {
        if !self.read_only && !new.settable() {
            return Some(("is read-only".into(), "`remove` or `flag` it, or write another argument"));
        }
        let old = self.field?;
        let differs = |advice| Some((format!("is {}, but the old value is {}", new.kind, old.kind), advice));
        match (&old.kind, &new.kind) {
            (Type::Any, _) | (_, Type::Any) => None,
            _ if self.read_only && self.converted => None,
            (a, b) if a.is_primitive() != b.is_primitive() => differs("`convert` the value"),
            (a, b) if a.block().is_some() != b.block().is_some() => differs("`reshape` it"),
            _ if !self.read_only && old.is_block() != new.is_block() && !old.takes_blocks => differs("`reshape` it"),
            (Type::List(_), Type::Set(_)) if !self.converted => differs("give it a rule with `becomes = \"set\"`"),
            (Type::Set(_), Type::List(_)) if !self.converted => differs("give it a rule with `becomes = \"list\"`"),
            _ => None,
        }
    }
}
