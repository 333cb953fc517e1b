//! The rules that follow from comparing two releases of a module.

use std::sync::Arc;

use semver::Version;
use serde_json::Value;

use super::{Operation, Origin, Pack, Rule, Set, SetValue};
use crate::hcl::Expr;
use crate::model::{AttributePath, Risk, is_plain_name};
use crate::schema::interface::{Interface, OUTPUT};
use crate::schema::{Change, ChangeKind, Field, Schema, Subject, same_value};
use crate::secrets::reads_as_secret;

const HIDDEN: &str = "(sensitive)";

/// The module's name, and the release that the rules lead to.
#[derive(Clone, Copy)]
struct Target<'t>(&'t str, &'t Version);

/// The pack for a module that has none. It pins each changed default. Most new inputs with a default change nothing, and
/// neither does an empty value in place of null, so where `is_planned` it is left to the plan to show those that do.
pub fn pack(name: &str, to: &Version, old: &Interface, new: &Interface, is_planned: bool) -> Pack {
    let (target, mut changes, mut rules) = (Target(name, to), old.changes_to(new), Vec::new());
    let (old, new) = (&*old.schema, &*new.schema);
    let shows_in_plan = |change: &Change| match &change.kind {
        ChangeKind::Default { old, new } => is_only_emptier(&value_of(old), &value_of(new)),
        kind => matches!(kind, ChangeKind::NewDefault { .. }),
    };
    changes.retain(|change| !(is_planned && shows_in_plan(change)));
    for Change { type_name, path, kind, .. } in &mut changes {
        let input = |schema: &Schema| schema.get(Subject::Module, type_name)?.fields.get(path.first()?).cloned();
        let (before, after) = (input(old), input(new));
        let is_sensitive = before.iter().chain(&after).any(|input| input.sensitive);
        let hide = |text: &mut String| {
            let is_hidden = is_secret(path, &value_of(text), is_sensitive);
            if is_hidden {
                HIDDEN.clone_into(text);
            }
            is_hidden
        };
        match kind {
            ChangeKind::NewDefault { value } => _ = hide(value),
            ChangeKind::Default { old, new } => {
                let (value, is_vague) = (value_of(old), is_only_emptier(&value_of(old), &value_of(new)));
                let (was_secret, _) = (hide(old), hide(new));
                // Within an object, and for an input that is not nullable, null means the new default.
                let takes_null = path.len() == 1 && after.is_some_and(|input| !input.computed);
                if was_secret {
                    rules.push(target.ask_for_secret(type_name, path, "The default of"));
                } else if !is_vague && (takes_null || !value.is_null()) {
                    rules.push(target.pin(type_name, path, &value, format!("The default became {new}.")));
                }
            }
            _ => {}
        }
    }
    rules.extend(inputs(old, new).filter_map(|(submodule, name, old, new)| target.for_null(submodule, name, old, new)));
    Pack {
        major: to.major,
        rules: rules.into_iter().map(finished).collect(),
        changes,
        derived: true,
        ..Pack::default()
    }
}

/// A finding for each input and output that stops being sensitive.
pub fn exposures(name: &str, to: &Version, old: &Schema, new: &Schema) -> Vec<Arc<Rule>> {
    let target = Target(name, to);
    let flag = |submodule: &str, path: AttributePath, advice: &str| {
        let name = path.last().cloned().unwrap_or_default();
        let review = format!("`{name}` is no longer sensitive in {to}, so plans and logs may show its value. {advice}");
        let rule = target.rule(submodule, &path, Operation::Flag(path.clone()));
        finished(Rule { id: rule.id.clone() + ".sensitive", review: Some(review), risk: Risk::Exposure, ..rule })
    };
    let mut rules = Vec::new();
    for (submodule, name, old, new) in fields(old, new) {
        let (path, is_exposed) =
            (AttributePath::default().child(name), |old: &Field, new: &Field| old.sensitive && !new.sensitive);
        if old.settable() && is_exposed(old, new) {
            rules.push(flag(submodule, path, "Unless what you pass is sensitive itself, wrap it in `sensitive()`."));
        } else if let Some((old, new)) = old.kind.block().zip(new.kind.block()).filter(|_| name == OUTPUT) {
            let exposed =
                old.fields.iter().filter(|(name, old)| new.fields.get(*name).is_some_and(|new| is_exposed(old, new)));
            rules.extend(exposed.map(|(name, _)| flag(submodule, path.child(name), "Wrap it in `sensitive()`.")));
        }
    }
    rules
}

impl Target<'_> {
    fn rule(self, submodule: &str, path: &[String], operation: Operation) -> Rule {
        let Self(name, to) = self;
        let id = format!("{name}/v{}/{}", to.major, Subject::Module.address(submodule, path));
        Rule { id, ..Rule::new(Subject::Module, submodule, to, Origin::new(name, 0), operation) }
    }

    fn set(self, submodule: &str, path: &[String], value: SetValue) -> Rule {
        let pin = !matches!(value, SetValue::Unknown);
        let set = Set { path: path.into(), value, otherwise: None, pin, create: false, alternatives: Vec::new() };
        self.rule(submodule, path, Operation::Set(set))
    }

    fn pin(self, submodule: &str, path: &[String], value: &Value, note: String) -> Rule {
        Rule { note: Some(note), ..self.set(submodule, path, SetValue::Value(Expr::from_value(value))) }
    }

    /// `what` leads up to the input's name.
    fn ask_for_secret(self, submodule: &str, path: &[String], what: &str) -> Rule {
        let manual = format!(
            "{what} `{}` changes in {}. The old value is a secret, which tfhop does not write into your code. Pass the \
             one that is in use, from a sensitive variable or a secret store.",
            path.join("."),
            self.1
        );
        Rule { manual: Some(manual), ..self.set(submodule, path, SetValue::Unknown) }
    }

    /// The rule for a call that passes null, which stands for the default if the input has `nullable = false`.
    fn for_null(self, submodule: &str, name: &str, old: &Field, new: &Field) -> Option<Rule> {
        let meaning = |input: &Field| if input.computed { input.default.clone() } else { Some(Value::Null) };
        let (before, after, path) = (meaning(old)?, meaning(new)?, [name.to_owned()]);
        if same_value(&before, &after) && before.is_null() == after.is_null() {
            return None;
        }
        let is_secret = |value| is_secret(&path, value, old.sensitive || new.sensitive);
        let now = if is_secret(&after) { HIDDEN.to_owned() } else { after.to_string() };
        let rule = if before.is_null() {
            let review =
                format!("Where `{name}` is null, it becomes {now} in {}. Check that this suits the call.", self.1);
            Rule { review: Some(review), ..self.set(submodule, &path, SetValue::Unknown) }
        } else if is_secret(&before) {
            self.ask_for_secret(submodule, &path, "What null stands for in")
        } else {
            self.pin(submodule, &path, &before, format!("Null now stands for {now}."))
        };
        Some(Rule { id: rule.id.clone() + ".null", is_for_null: true, ..rule })
    }
}

fn finished(rule: Rule) -> Arc<Rule> {
    Arc::new(rule.with_local())
}

/// The top-level fields that both releases have, each with its submodule and its name.
fn fields<'s>(old: &'s Schema, new: &'s Schema) -> impl Iterator<Item = (&'s str, &'s str, &'s Field, &'s Field)> {
    old.of(Subject::Module).flat_map(move |(submodule, before)| {
        before.fields.iter().filter(|(name, _)| is_plain_name(name)).filter_map(move |(name, old)| {
            Some((submodule, name.as_str(), old, new.get(Subject::Module, submodule)?.fields.get(name)?))
        })
    })
}

fn inputs<'s>(old: &'s Schema, new: &'s Schema) -> impl Iterator<Item = (&'s str, &'s str, &'s Field, &'s Field)> {
    fields(old, new).filter(|(.., old, new)| old.settable() && new.settable())
}

fn value_of(literal: &str) -> Value {
    serde_json::from_str(literal).unwrap_or_default()
}

/// Whether one is null and the other an empty string or collection. The new code may fail on the old one, so it is not
/// pinned.
fn is_only_emptier(old: &Value, new: &Value) -> bool {
    same_value(old, new) && ![old, new].iter().any(|value| value.is_boolean() || value.is_number())
}

fn is_secret(path: &[String], value: &Value, is_sensitive: bool) -> bool {
    let says_something = !value.is_boolean() && !same_value(value, &Value::Null);
    says_something && (is_sensitive || reads_as_secret(path.last().map_or("", String::as_str), value))
}
