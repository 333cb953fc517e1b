//! All generated examples of a pack that share their versions, as one module with a file for each.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use super::example::{self, Example, Form, Writer};
use super::trial::Files;
use crate::model::provider_address::type_of;
use crate::rules::{Operation, Pack, Provider, Rule};
use crate::schema::{Schema, SchemaSet};

/// Starts the name of each example's file and block.
pub const GENERATED: &str = "generated_";

#[derive(Default)]
pub struct Batch<'a> {
    /// By file.
    pub examples: BTreeMap<String, (&'a Rule, &'a Rule, Example)>,
}

impl Batch<'_> {
    pub fn files(&self, provider: &Provider) -> Files {
        let mut files: Files = self.examples.iter().map(|(name, (.., e))| (name.clone(), e.text.clone())).collect();
        files
            .insert("main.tf".into(), format!("{}\n{}", requirement(&provider.addresses[0], None), example::VARIABLES));
        files
    }
}

pub fn requirement(address: &str, version: Option<&Version>) -> String {
    let version = version.map(|version| format!(", version = \"{version}\"")).unwrap_or_default();
    let entry = format!("{} = {{ source = {}{version} }}", type_of(address), crate::hcl::quote(address));
    format!("terraform {{\n  required_providers {{\n    {entry}\n  }}\n}}\n")
}

/// The versions that the pack was checked against, or else the first of the two majors.
pub fn hop_of(pack: &Pack) -> (Version, Version) {
    let first = |major| Version::new(major, 0, 0);
    let from = pack.from.clone().unwrap_or_else(|| first(pack.major.saturating_sub(1)));
    (from, pack.to.clone().unwrap_or_else(|| first(pack.major)))
}

/// The pack's own hop, widened as far as `rule` needs to fire.
pub fn hop_for(pack: &Pack, rule: &Rule) -> (Version, Version) {
    let (from, to) = hop_of(pack);
    let last = rule.removed.as_ref().filter(|removed| **removed <= to).unwrap_or(&rule.deprecated);
    (if *last <= from { before(last) } else { from }, to.max(rule.deprecated.clone()))
}

/// The start of the major that leads up to `version`.
fn before(version: &Version) -> Version {
    Version::new(version.major.saturating_sub(u64::from(version.minor == 0 && version.patch == 0)), 0, 0)
}

/// By hop. Rules whose new form works at `early` also get a hop that ends there.
pub fn batches<'a>(
    pack: &'a Pack,
    schema_set: &SchemaSet,
    early: Option<&Version>,
) -> BTreeMap<(Version, Version), Batch<'a>> {
    let mut batches: BTreeMap<_, Batch> = BTreeMap::new();
    for rule in &pack.rules {
        let early =
            early.filter(|&at| rule.deprecated <= *at && rule.removed.as_ref().is_none_or(|removed| removed > at));
        for hop in [hop_for(pack, rule)].into_iter().chain(early.map(|at| (before(&rule.deprecated), at.clone()))) {
            let batch = batches.entry(hop.clone()).or_default();
            let mut seen = BTreeSet::new();
            for focus in [rule].into_iter().chain(rule.operation.nested()) {
                let Some(writer) = writer(pack, schema_set, rule, focus, (&hop.0, &hop.1)) else { continue };
                for form in [Form::Literal, Form::Variable, Form::Dynamic, Form::Reference] {
                    let name = format!("{GENERATED}{}", batch.examples.len());
                    if let Some(example) =
                        writer.example(form, &name).filter(|e| seen.insert(e.text.replace(&name, "")))
                    {
                        batch.examples.insert(format!("{name}.tf"), (rule, focus, example));
                    }
                }
            }
        }
    }
    batches
}

/// `None` where there are schemas and none has the rule's path.
pub fn writer<'a>(
    pack: &Pack,
    schema_set: &'a SchemaSet,
    rule: &'a Rule,
    focus: &'a Rule,
    versions: (&'a Version, &'a Version),
) -> Option<Writer<'a>> {
    let path = focus.operation.path();
    let needed = if matches!(focus.operation, Operation::Set(_)) { &path[..path.len() - 1] } else { path };
    let holder = |schema: &'a Schema| {
        let mut types = schema.matching(rule.subject, &rule.type_name).into_iter();
        let (type_name, _) = types.find(|(_, block)| needed.is_empty() || block.field(needed).is_some())?;
        Some(Writer { rule, focus, type_name, schema: Some(schema), versions })
    };
    let old =
        |version: &&Version| version.major + 1 >= pack.major && rule.removed.as_ref().is_none_or(|at| *version < at);
    let mut known: Vec<_> = schema_set.keys().filter(old).collect();
    if known.is_empty() || rule.unchecked {
        let plain = !rule.type_name.contains('*') && std::ptr::eq(rule, focus);
        return plain.then_some(Writer { rule, focus, type_name: &rule.type_name, schema: None, versions });
    }
    known.sort_by_key(|version| (*version > versions.1, Some(*version) != pack.from.as_ref()));
    known.into_iter().find_map(|version| holder(&schema_set[version]))
}
