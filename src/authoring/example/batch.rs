//! The examples of a pack that share their versions, as one module with a file for each.

use std::collections::{BTreeMap, BTreeSet};

use semver::Version;

use super::versions::Versions;
use super::writer::{Example, Form, VARIABLES, Writer};
use crate::authoring::sketch::requirement;
use crate::authoring::trial::Files;
use crate::rules::{Pack, Provider};
use crate::schema::SchemaSet;

/// Starts the name of each example's file and block.
pub const GENERATED: &str = "generated_";

#[derive(Default)]
pub struct Batch<'a> {
    /// By file name.
    pub examples: BTreeMap<String, Example<'a>>,
}

impl Batch<'_> {
    pub fn files(&self, provider: &Provider) -> Files {
        let main = ("main.tf".to_owned(), format!("{}\n{VARIABLES}", requirement(&provider.addresses[0], None)));
        self.examples.iter().map(|(name, example)| (name.clone(), example.text.clone())).chain([main]).collect()
    }
}

/// Every distinct example of the pack's rules. A rule that is deprecated at `early` also gets examples that end there.
pub fn batches<'a>(pack: &'a Pack, schemas: &SchemaSet, early: Option<&Version>) -> BTreeMap<Versions, Batch<'a>> {
    let mut batches: BTreeMap<_, Batch> = BTreeMap::new();
    for rule in &pack.rules {
        let early = early.and_then(|to| Versions::for_deprecation(rule, to));
        for versions in [Versions::for_rule(pack, rule)].into_iter().chain(early) {
            let batch = batches.entry(versions.clone()).or_default();
            let mut seen = BTreeSet::new();
            let nested = [None].into_iter().chain(rule.operation.nested().iter().map(|nested| Some(&**nested)));
            for writer in nested.filter_map(|nested| Writer::new(pack, schemas, rule, nested, &versions)) {
                for form in [Form::Literal, Form::Variable, Form::Dynamic, Form::Reference] {
                    let name = format!("{GENERATED}{}", batch.examples.len());
                    if let Some(example) = writer.example(form, &name)
                        && seen.insert(example.text.replace(&name, ""))
                    {
                        batch.examples.insert(format!("{name}.tf"), example);
                    }
                }
            }
        }
    }
    batches
}
