//! Decides which faults and validation errors of a case are failures of a rule.

use super::report::Failure;
use super::validate::ValidationError;
use super::{Case, CaseKind};
use crate::authoring::example::{Example, Form};
use crate::model::Kind;

pub fn of(case: &Case) -> Vec<Failure> {
    let trial = &case.trial;
    let [old, new] = [0, 1].map(|side| case.errors[side].as_deref().unwrap_or_default());
    let describe = |error: &ValidationError, side: usize| {
        let version = case.versions[side].map(ToString::to_string).unwrap_or_default();
        format!("line {} is not valid on {version}: {}. {}", error.line, error.summary, error.detail)
    };
    // A `manual` finding announces that its block does not work yet.
    let announced = |error: &&ValidationError| {
        let (first, last) = error.block;
        let mut manual = trial.findings.iter().filter(|finding| finding.kind == Kind::Manual);
        manual.any(|finding| finding.file == error.file && (first..=last).contains(&finding.line))
    };
    let unannounced: Vec<_> = new.iter().filter(|error| !announced(error)).collect();

    let mut failures = Vec::new();
    match &case.kind {
        CaseKind::Fixture(name) => {
            let mut fail = |side, file: &str, message| {
                failures.push(Failure { case: format!("tests/{name}/{side}/{file}"), message })
            };
            trial.faults.iter().for_each(|(file, fault)| fail("after", file, fault.clone()));
            old.iter().for_each(|error| fail("before", &error.file, describe(error, 0)));
            unannounced.iter().for_each(|error| fail("after", &error.file, describe(error, 1)));
        }
        CaseKind::Examples(batch) => {
            for (file, example) in &batch.examples {
                let mut messages: Vec<_> = trial.faults.iter().filter(|f| f.0 == *file).map(|f| f.1.clone()).collect();
                let after = trial.after.get(file).map_or("", String::as_str);
                if example.must_fire && after == example.text && trial.findings.iter().all(|f| f.file != *file) {
                    messages.push("the rule does not fire".into());
                }
                let before: Vec<_> = old.iter().filter(|error| error.file == *file).collect();
                let was_valid = case.errors[0].is_some() && before.is_empty();
                let own = unannounced.iter().filter(|error| error.file == *file);
                let own = own.filter(|error| is_fault(error, &before, was_valid, example));
                messages.extend(own.map(|error| describe(error, 1)));
                if !messages.is_empty() {
                    let form = format!("{:?}", example.form).to_lowercase();
                    let message = format!("{}\n\n{}\nbecomes\n\n{after}", messages.join("\n"), example.text);
                    failures.push(Failure {
                        case: format!("{} ({}, {form})", example.rule.id, example.focus.origin),
                        message,
                    });
                }
            }
            let elsewhere = trial.faults.iter().filter(|(file, _)| !batch.examples.contains_key(file));
            failures.extend(elsewhere.map(|(file, fault)| Failure { case: file.clone(), message: fault.clone() }));
        }
    }
    failures
}

/// Whether an error in the result is the rule's fault. A generated example may break a provider's rules between
/// arguments, or hold a value that it refuses. So beyond the schema, only a new error about the written argument
/// counts.
fn is_fault(new: &ValidationError, old: &[&ValidationError], was_valid: bool, example: &Example) -> bool {
    if !example.is_complete || example.focus.unchecked || example.rule.draft {
        return false;
    }
    if new.is_structural() {
        return !old.iter().any(|old| old.is_structural() && old.detail == new.detail);
    }
    let text = format!("{} {}", new.summary, new.detail);
    let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let written = example.focus.operation.target().and_then(<[_]>::last);
    was_valid
        && !example.guessed
        && example.form != Form::Reference
        && written.is_some_and(|name| words.any(|word| word == name))
}
