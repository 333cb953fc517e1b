//! Finds arguments under which a rule's guard holds, so that its example makes it fire.

use std::collections::BTreeMap;

use semver::Version;
use serde_json::{Value, json};

use super::versions::Versions;
use crate::eval::instantiate;
use crate::hcl::Expr;
use crate::model::{AttributePath, PathStep};
use crate::rules::load::expression::{Uses, resolve};
use crate::rules::{Operation, Rule};
use crate::schema::{Block, Type};

const MAX_TRIES: usize = 512;

/// Values by their path from the top of the block. Null is an absent argument, and an empty object is a nested block.
pub type Assignment = BTreeMap<AttributePath, Value>;

/// `None` if no small assignment is found, as for a guard that looks at other resources.
pub fn satisfy(rule: &Rule, block: Option<&Block>, Versions { from, to }: &Versions) -> Option<Assignment> {
    let Some(guard) = &rule.when else { return Some(Assignment::new()) };
    let source = rule.operation.path();
    let absolute = |used: &[String]| {
        let (start, rest) = resolve(used, source, rule.operation.parent());
        AttributePath::from([start, rest].concat())
    };
    let mut words = Vec::new();
    guard.any(&mut |node| {
        words.extend(node.as_string().filter(|word| Version::parse(word).is_err()));
        false
    });
    let mut choices = BTreeMap::new();
    for used in Uses::of(guard).paths {
        let path = absolute(&used);
        let kind = match block.map(|block| block.field(&path)) {
            Some(Some(field)) if field.settable() => Some(&field.kind),
            Some(_) => continue,
            None => None,
        };
        let is_source = *path == *source && !matches!(rule.operation, Operation::Set(_));
        let absent = (!is_source).then_some(Value::Null);
        choices.insert(path, absent.into_iter().chain(candidates(kind, &words)).collect::<Vec<_>>());
    }
    let count = choices.values().fold(1, |count: usize, values| count.saturating_mul(values.len()));
    let assignment = |mut number: usize| {
        let pick = |(path, values): (&AttributePath, &Vec<Value>)| {
            let value = values[number % values.len()].clone();
            number /= values.len();
            (path.clone(), value)
        };
        choices.iter().map(pick).collect::<Assignment>()
    };
    (0..count.min(MAX_TRIES)).map(assignment).find(|assignment| {
        let value = |node: &Expr| {
            let used: AttributePath = node.dotted()?.into_iter().map(PathStep::Name).collect();
            Some(value_at(assignment, &absolute(&used)))
        };
        let mut evaluate = |node: &Expr| {
            let Some(function) = node.function_name() else { return value(node).map(|v| Expr::from_value(&v)) };
            let argument = *node.arguments_of(function)?.first()?;
            let asked = || Version::parse(&argument.as_string()?).ok();
            match function {
                "has" => Some(Expr::bool(!value(argument)?.is_null())),
                "known" => Some(Expr::bool(true)),
                "source" => Some(Expr::bool(*from >= asked()?)),
                "target" => Some(Expr::bool(*to >= asked()?)),
                "seen" => value(argument).map(|v| Expr::from_value(&if v.is_array() { v } else { json!([v]) })),
                _ => None,
            }
        };
        instantiate(guard, &mut evaluate).as_bool() == Some(true)
    })
}

fn candidates(kind: Option<&Type>, words: &[String]) -> Vec<Value> {
    let words = words.iter().map(String::as_str).chain(["example"]);
    match kind {
        Some(kind) if kind.block().is_some() => vec![json!({})],
        Some(Type::Bool) => vec![json!(true), json!(false)],
        Some(Type::Number) => [1, 0, 1000].map(Value::from).into(),
        Some(Type::Map(of)) => words.map(|word| json!({ word: of.sample("example") })).collect(),
        Some(kind @ (Type::List(_) | Type::Set(_))) => words.map(|word| kind.sample(word)).chain([json!([])]).collect(),
        Some(kind) => words.map(|word| kind.sample(word)).collect(),
        None => [json!(true), json!(false)].into_iter().chain(words.map(Value::from)).collect(),
    }
}

fn value_at(assignment: &Assignment, path: &[String]) -> Value {
    let own = assignment.get(&path.into()).cloned().unwrap_or_default();
    let has_parts = assignment.iter().any(|(other, value)| other.starts_with(path) && !value.is_null());
    if own.is_null() && has_parts { json!({}) } else { own }
}
