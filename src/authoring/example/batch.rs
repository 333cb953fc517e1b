//! The examples of a pack that share their versions, as one module with a file for each.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use super::versions::Versions;
use super::writer::{Example, Form, VARIABLES, Writer};
use super::{call, guard};
use crate::authoring::sketch::requirement;
use crate::authoring::trial::Files;
use crate::rules::{Dependency, Pack, Rule, is_module, urgency};
use crate::schema::SchemaSet;

/// Starts the name of each example's file and block.
pub const GENERATED: &str = "generated_";

#[derive(Default)]
pub struct Batch<'a> {
    /// By file name.
    pub examples: BTreeMap<String, Example<'a>>,
}

impl Batch<'_> {
    pub fn files(&self, provider: &Dependency) -> Files {
        let required =
            if is_module(&provider.name) { String::new() } else { requirement(&provider.addresses[0], None) };
        let main = ("main.tf".to_owned(), format!("{required}\n{VARIABLES}"));
        self.examples.iter().map(|(name, example)| (name.clone(), example.text.clone())).chain([main]).collect()
    }
}

/// Every distinct example of the pack's rules. A rule that is deprecated at `early` also gets examples that end there.
pub fn batches<'a>(
    dependency: &str,
    pack: &'a Pack,
    schemas: &SchemaSet,
    early: Option<&Version>,
) -> BTreeMap<Versions, Batch<'a>> {
    let mut batches: BTreeMap<_, Batch> = BTreeMap::new();
    let mut calls = BTreeSet::new();
    for (at, rule) in pack.rules.iter().enumerate() {
        // One rule of an entry stands for the others.
        if is_module(dependency) && pack.rules[..at].last().is_some_and(|last| last.origin == rule.origin) {
            continue;
        }
        let early = early.and_then(|to| Versions::for_deprecation(rule, to));
        for versions in [versions_for(pack, rule)].into_iter().chain(early) {
            let batch = batches.entry(versions.clone()).or_default();
            // All rules below one input share the example that sets it to a variable.
            let seen = if is_module(dependency) { &mut calls } else { &mut BTreeSet::new() };
            let nested = [None].into_iter().chain(rule.operation.nested().iter().map(|nested| Some(&**nested)));
            let mut add = |write: &dyn Fn(Form, &str) -> Option<Example<'a>>| {
                for form in [Form::Literal, Form::Variable, Form::Dynamic, Form::Reference] {
                    let name = format!("{GENERATED}{}", batch.examples.len());
                    if let Some(example) = write(form, &name)
                        && seen.insert(example.text.replace(&name, ""))
                    {
                        batch.examples.insert(format!("{name}.tf"), example);
                    }
                }
            };
            if is_module(dependency) {
                add(&|form, name| call::example(dependency, rule, form, name));
                continue;
            }
            for writer in nested.filter_map(|nested| Writer::new(pack, schemas, rule, nested, &versions)) {
                add(&|form, name| writer.example(form, name));
            }
        }
    }
    batches
}

/// The versions of a rule's examples. A guard may hold only for some of them, such as a release with a fault.
pub fn versions_for(pack: &Pack, rule: &Rule) -> Versions {
    let usual = Versions::for_rule(pack, rule);
    let named = |function| {
        let calls = rule.when.iter().flat_map(|when| when.nodes()).filter_map(|node| node.arguments_of(function));
        Vec::from_iter(calls.filter_map(|call| Version::parse(&call.first()?.as_string()?).ok()))
    };
    let (sources, targets) = (named("source"), named("target"));
    if sources.is_empty() && targets.is_empty() {
        return usual;
    }
    let starts = [&usual.from].into_iter().chain(&sources);
    let ends = [&usual.to].into_iter().chain(&rule.removed).chain([&rule.deprecated]).chain(&targets);
    let mut pairs = starts.flat_map(|from| ends.clone().map(|to| Versions { from: from.clone(), to: to.clone() }));
    let fires = |versions: &Versions| {
        urgency(rule, &versions.from, &versions.to).is_some() && guard::satisfy(rule, None, versions).is_some()
    };
    pairs.find(fires).unwrap_or_else(|| usual.clone())
}
