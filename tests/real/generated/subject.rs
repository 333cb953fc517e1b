//! What projects are made of: providers, and resource types with what the upgrade must keep of them.

use serde_json::Value;

use super::input::Domain;

#[derive(Clone, Copy)]
pub struct Suite {
    pub name: &'static str,
    pub providers: &'static [Provider],
    pub subjects: &'static [&'static Subject],
    /// Files of the root that plans the projects. `{endpoint}` is a server on loopback, which must get no request.
    pub root_files: &'static [(&'static str, &'static str)],
    /// Rules whose `review` finding comes with every use, and so excuses nothing.
    pub routine: &'static [&'static str],
    /// The new provider computes a block that the code leaves out, so a plan of creation cannot judge a read of it.
    pub computes_absent_blocks: bool,
    /// How many projects an ordinary run takes.
    pub projects: u64,
}

pub struct Provider {
    pub name: &'static str,
    pub from: &'static str,
    pub to: &'static str,
    /// The build that plans the new code: `to`, or `from` where the upgrade is made up.
    pub planned_with: &'static str,
}

pub struct Subject {
    pub type_name: &'static str,
    pub body: &'static [Item],
    /// Blocks that its arguments refer to, with `NAME` for its name.
    pub beside: &'static str,
    pub reads: &'static [Read],
    /// Takes an instance's planned values before the upgrade, and those of its successors by type.
    /// It is written from what the change means, and never looks at a rule.
    pub settings: fn(&Value, &Value) -> Vec<Setting>,
}

/// The path of a setting in the old code, the value that must be planned afterwards, and the value that is.
pub type Setting = (&'static str, Value, Value);

pub enum Item {
    Text(&'static str),
    /// A string argument that differs between the blocks of one name.
    Key(&'static str),
    Required(&'static str, Domain),
    Optional(&'static str, Domain),
    /// An optional argument that is seldom set, because it always brings a finding.
    Rare(&'static str, Domain),
    Block(&'static str, Occurs, &'static [Item]),
    /// Blocks that may also be written as a list of objects.
    Objects(&'static str, &'static [Item]),
}

#[derive(Clone, Copy)]
pub enum Occurs {
    Once,
    AtMostOnce,
    Freely,
}

/// A use of one attribute.
#[derive(Clone, Copy)]
pub struct Read {
    pub attribute: &'static str,
    /// A type constraint that the attribute fits before the upgrade.
    pub type_name: &'static str,
    /// An expression, with `@` for the attribute.
    pub form: &'static str,
}

pub const fn read(attribute: &'static str, type_name: &'static str, form: &'static str) -> Read {
    Read { attribute, type_name, form }
}

/// The value at a dotted path, taking the first element of each list of blocks on the way.
pub fn at(value: &Value, path: &str) -> Value {
    path.split('.').fold(value, |value, name| &value.get(0).unwrap_or(value)[name]).clone()
}

/// The elements of the list at `path`, each as the values at `fields`.
pub fn rows(value: &Value, path: &str, fields: &[&str]) -> Vec<Value> {
    let blocks = at(value, path);
    let row = |block| fields.iter().map(|field| at(block, field)).collect();
    blocks.as_array().into_iter().flatten().map(row).collect()
}

/// For values whose order and repetition mean nothing.
pub fn as_set(mut values: Vec<Value>) -> Value {
    values.sort_by_key(Value::to_string);
    values.dedup();
    values.into()
}

/// A setting whose value must stay, at `to` in `new`.
pub fn kept(old: &Value, from: &'static str, new: &Value, to: &str) -> Setting {
    (from, at(old, from), at(new, to))
}
