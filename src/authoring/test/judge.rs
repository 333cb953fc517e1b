//! Which of the things seen in a case are a rule's fault.

use super::example::{Example, Form};
use super::real::Complaint;
use super::{Case, CaseKind, Failure};
use crate::model::Kind;
use crate::rules::Rule;

pub fn failures(case: &Case) -> Vec<Failure> {
    let trial = &case.trial;
    let [old, new] = [0, 1].map(|side| case.complaints[side].as_deref().unwrap_or_default());
    let said = |complaint: &Complaint, side: usize| {
        let version = case.versions[side].map(ToString::to_string).unwrap_or_default();
        format!("line {} is not valid on {version}: {}. {}", complaint.line, complaint.summary, complaint.detail)
    };
    // A `manual` finding announces that its block does not work yet.
    let announced = |complaint: &&Complaint| {
        let (first, last) = complaint.block;
        let manual = trial.findings.iter().filter(|finding| finding.kind == Kind::Manual);
        manual.into_iter().any(|finding| finding.file == complaint.file && (first..=last).contains(&finding.line))
    };
    let unannounced: Vec<_> = new.iter().filter(|complaint| !announced(complaint)).collect();

    let mut failures = Vec::new();
    match &case.kind {
        CaseKind::Fixture(name) => {
            let mut fail = |side, file: &str, message| {
                failures.push(Failure { case: format!("tests/{name}/{side}/{file}"), message })
            };
            trial.faults.iter().for_each(|(file, fault)| fail("after", file, fault.clone()));
            old.iter().for_each(|complaint| fail("before", &complaint.file, said(complaint, 0)));
            unannounced.iter().for_each(|complaint| fail("after", &complaint.file, said(complaint, 1)));
        }
        CaseKind::Examples(batch) => {
            for (file, (rule, focus, example)) in &batch.examples {
                let mut messages: Vec<_> = trial.faults.iter().filter(|f| f.0 == *file).map(|f| f.1.clone()).collect();
                let after = trial.after.get(file).map_or("", String::as_str);
                if example.must_fire && after == example.text && trial.findings.iter().all(|f| f.file != *file) {
                    messages.push("the rule does not fire".into());
                }
                let before: Vec<_> = old.iter().filter(|complaint| complaint.file == *file).collect();
                let was_valid = case.complaints[0].is_some() && before.is_empty();
                let own = unannounced.iter().filter(|complaint| complaint.file == *file);
                let own = own.filter(|complaint| is_fault(complaint, &before, was_valid, rule, focus, example));
                messages.extend(own.map(|complaint| said(complaint, 1)));
                if !messages.is_empty() {
                    let form = format!("{:?}", example.form).to_lowercase();
                    let message = format!("{}\n\n{}\nbecomes\n\n{after}", messages.join("\n"), example.text);
                    failures.push(Failure { case: format!("{} ({}, {form})", rule.id, focus.origin), message });
                }
            }
            let elsewhere = trial.faults.iter().filter(|(file, _)| !batch.examples.contains_key(file));
            failures.extend(elsewhere.map(|(file, fault)| Failure { case: file.clone(), message: fault.clone() }));
        }
    }
    failures
}

/// A generated example may break a provider's rules between arguments, or hold a value that it refuses. So beyond
/// the schema, only what is new and about the rule's own result counts.
fn is_fault(
    new: &Complaint,
    old: &[&Complaint],
    was_valid: bool,
    rule: &Rule,
    focus: &Rule,
    example: &Example,
) -> bool {
    if !example.whole || focus.unchecked || rule.draft {
        return false;
    }
    if new.is_structural() {
        return !old.iter().any(|old| old.is_structural() && old.detail == new.detail);
    }
    let text = format!("{} {}", new.summary, new.detail);
    let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    let written = focus.operation.target().and_then(<[_]>::last);
    was_valid
        && !example.guessed
        && example.form != Form::Reference
        && written.is_some_and(|name| words.any(|word| word == name))
}
