//! Whether a fixture means the same after its upgrade: the old planned values, taken through the rules, against the new.

use std::collections::BTreeSet;

use semver::Version;
use serde_json::{Value, json};

use super::plan::Planned;
use super::report::Failure;
use super::values::Values;
use crate::authoring::probe::Offline;
use crate::authoring::trial::Trial;
use crate::eval::evaluate;
use crate::model::{Address, AttributePath, Finding, Kind};
use crate::rules::load::expression::Uses;
use crate::rules::{Conversion, Convert, Operation, Pack, Rule, Set, SetValue, Shape, all_rules, in_order, urgency};
use crate::schema::{Change, ChangeKind, Schema, Subject, same_value};

pub struct Comparison<'a> {
    pub fixture: &'a str,
    pub trial: &'a Trial,
    pub pack: &'a Pack,
    /// All packs of the provider.
    pub packs: &'a [Pack],
    /// The old and the new one, as in the next field.
    pub versions: [&'a Version; 2],
    pub schemas: [&'a Schema; 2],
    pub offline: &'a Offline,
}

impl Comparison<'_> {
    /// How many instances both versions planned, and a failure for each that differs in a way that nothing declares.
    pub fn run(&self, [old, new]: [&Planned; 2]) -> (usize, Vec<Failure>) {
        let (mut compared, mut failures) = (0, Vec::new());
        for (address, before) in &old.instances {
            let successor =
                self.trial.retyped.get(&address.block()).map_or(address.clone(), |to| address.with_block(to));
            let names = [address, &successor].map(|address| address.block().to_string());
            let findings: Vec<_> = self.trial.findings.iter().filter(|one| names.contains(&one.address)).collect();
            // A `manual` finding announces that the block does not mean the same yet.
            let is_finished = findings.iter().all(|finding| finding.kind != Kind::Manual);
            let Some(after) = new.instances.get(&successor).filter(|_| is_finished) else { continue };
            compared += 1;

            let mut expected = Expected { values: Values::of(before), pinned: Vec::new(), findings: &findings };
            self.follow(&mut expected, &address.type_name, self.versions[0], &successor.type_name);
            let lines = self.differences([address, &successor], &expected, &Values::of(after));
            if !lines.is_empty() {
                let advice = "Correct the rule. If the difference is meant, list it in changes.tsv, or give its path a \
                    [[harmless]] or [[drift]] entry or an `expect`.";
                let message = format!("{}\n{advice}", lines.join("\n"));
                failures.push(Failure { case: format!("tests/{}: {successor}", self.fixture), message });
            }
        }
        (compared, failures)
    }

    /// Applies the rules of a type in the engine's order. `last` is the type that the block ended as.
    fn follow(&self, expected: &mut Expected, type_name: &str, from: &Version, last: &str) {
        let rules = in_order(all_rules(self.packs).filter(|rule| rule.applies_to(Subject::Resource, type_name)));
        for rule in rules.into_iter().filter(|rule| !rule.draft && urgency(rule, from, self.versions[1]).is_some()) {
            let fired = expected.findings.iter().any(|finding| finding.rule == rule.id);
            expected.apply(rule, fired);
            if let Operation::Retype(retype) = &rule.operation
                && fired
                && type_name != last
            {
                // Nested rules report under their parent's id, so only a path tells which of them fired.
                for nested in &retype.then {
                    let (source, target) = nested.paths();
                    let mut paths = expected.findings.iter().filter_map(|finding| finding.path.as_deref());
                    expected.apply(nested, paths.any(|path| path == source || path == target));
                }
                return self.follow(expected, &retype.to, &rule.since, last);
            }
        }
    }

    fn differences(&self, addresses: [&Address; 2], expected: &Expected, planned: &Values) -> Vec<String> {
        let paths: BTreeSet<_> = expected.values.known.keys().chain(planned.known.keys()).collect();
        let mut lines = Vec::new();
        for path in paths.into_iter().filter(|path| !expected.values.is_open(path) && !planned.is_open(path)) {
            let [old, new] = [&expected.values, planned].map(|values| values.significant(path));
            let is_same = old.len() == new.len() && old.iter().zip(&new).all(|(old, new)| same_value(old, new));
            let is_from_setup = old.is_empty() && new.iter().all(|value| self.offline.supplies(&value.to_string()));
            let is_pinned = expected.pinned.contains(path);
            if is_same || is_from_setup || !is_pinned && self.is_declared(addresses, path) {
                continue;
            }
            let [old, new] =
                [&expected.values, planned].map(|values| match values.known.get(path).map(Vec::as_slice) {
                    None => "nothing".to_owned(),
                    Some([only]) => only.to_string(),
                    Some(several) => json!(several).to_string(),
                });
            let ([from, to], what) = (self.versions, if is_pinned { "the pin of " } else { "" });
            lines.push(format!(
                "{what}`{}`: {from} planned what amounts to {old}, and {to} plans {new}",
                path.join(".")
            ));
        }
        lines
    }

    /// Whether the pack says that `path` may differ, or it is no argument at all.
    fn is_declared(&self, addresses: [&Address; 2], path: &[String]) -> bool {
        addresses.iter().zip(self.schemas).any(|(Address { type_name, .. }, schema)| {
            let block = schema.get(Subject::Resource, type_name);
            let mut fields = (1..=path.len()).filter_map(|end| block?.field(&path[..end]));
            let is_row = |row: &Change| {
                (row.subject, &row.type_name) == (Subject::Resource, type_name)
                    && !row.path.is_empty()
                    && path.starts_with(&row.path)
                    && matches!(
                        row.kind,
                        ChangeKind::Default { .. } | ChangeKind::NewDefault { .. } | ChangeKind::NotComputed
                    )
            };
            let mut entries = self.pack.harmless.iter().chain(&self.pack.drift).filter(|entry| !entry.path.is_empty());
            fields.any(|field| !field.settable())
                || self.pack.changes.iter().any(is_row)
                || entries.any(|entry| entry.reaches(Subject::Resource, type_name, path))
        })
    }
}

/// The values that the new version should plan for one instance.
struct Expected<'f> {
    values: Values,
    /// Where a rule wrote out an old default. No entry excuses a difference there.
    pinned: Vec<Vec<String>>,
    findings: &'f [&'f Finding],
}

impl Expected<'_> {
    /// A rule without a guard also says where the default of an omitted argument goes, though it does not fire then.
    fn apply(&mut self, rule: &Rule, fired: bool) {
        if !fired && rule.when.is_some() {
            return;
        }
        let (source, target) = rule.paths();
        match &rule.operation {
            Operation::Convert(convert) if rule.when.is_none() && convert.with.is_empty() && !convert.keep => {
                self.convert(convert, fired)
            }
            Operation::Reshape(reshape)
                if matches!(reshape.shape, Shape::Object { value: None } | Shape::List { value: None }) =>
            {
                let part = self.values.take(source);
                self.values.put(target, part);
            }
            // Only where every block had a value can the pin be held against it.
            Operation::Set(Set { pin: true, value: SetValue::Value(_), .. }) if fired && self.is_whole(target) => {
                self.pinned.push(target.to_vec())
            }
            Operation::Set(_) | Operation::Flag(_) if !fired => {}
            Operation::Extract(extract) => extract.names.chunks(1).for_each(|path| self.values.leave_open(path)),
            _ => {
                let written = Some(target).filter(|_| fired).into_iter();
                written.chain([source]).filter(|path| !path.is_empty()).for_each(|path| self.values.leave_open(path));
                rule.operation.consumed().for_each(|path| self.values.leave_open(&path));
            }
        }
        rule.expect.iter().filter(|_| fired).for_each(|expect| self.values.leave_open(&expect.path));
    }

    fn convert(&mut self, convert: &Convert, fired: bool) {
        let mut part = self.values.take(&convert.from);
        // With nothing planned, the rule has written a default that only the provider's source shows.
        let mut is_clear = !(fired && part.known.is_empty());
        for (rest, values) in &mut part.known {
            for value in values {
                match converted(&convert.value, rest.is_empty(), value) {
                    Some(new) => *value = new,
                    None => is_clear = false,
                }
            }
        }
        self.values.put(&convert.to, part);
        if !is_clear {
            self.values.leave_open(&convert.to);
        } else if fired && convert.default.is_some() {
            self.pinned.push(convert.to.to_vec());
        }
    }

    fn is_whole(&self, path: &[String]) -> bool {
        let parent = AttributePath::from(&path[..path.len() - 1]);
        let siblings = self.values.known.iter().filter(|(own, _)| own.len() == path.len() && own.starts_with(&parent));
        let blocks = if parent.is_empty() { 1 } else { siblings.map(|(_, values)| values.len()).max().unwrap_or(1) };
        self.values.has(path) && self.values.known.get(path).is_none_or(|values| values.len() >= blocks)
    }
}

/// `None` where the result needs more than this one plain value.
fn converted(conversion: &Conversion, is_whole: bool, old: &Value) -> Option<Value> {
    let respelled = match conversion {
        Conversion::Same => None,
        Conversion::Table(table) => old.as_str().and_then(|old| table.get(old)),
        Conversion::Cases(cases) => old.as_str().and_then(|old| cases.iter().find(|one| one.eq_ignore_ascii_case(old))),
        Conversion::Value(value) => {
            let takes_old_alone = is_whole && Uses::of(value).paths.iter().all(|path| **path == ["old"]);
            let new = evaluate(value, &json!({ "old": old })).ok().filter(|_| takes_old_alone)?;
            return Some(new).filter(|new| !(new.is_array() || new.is_object() || new.is_null()));
        }
    };
    Some(respelled.map_or_else(|| old.clone(), |new| json!(new)))
}
