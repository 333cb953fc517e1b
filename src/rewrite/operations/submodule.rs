//! The `retype` operation on a call: gives it another submodule.

use super::{RuleRun, append, cannot_convert};
use crate::analysis::Decision;
use crate::hcl::Item;
use crate::rules::Retype;

pub fn apply<'a>(run: &mut RuleRun<'_, '_, 'a>, retype: &'a Retype) {
    let (rule, id) = (run.rule, run.draft.item.id);
    match run.scope(&[]).about(None).guard().decision {
        Decision::Certain(true) => {}
        Decision::Assumed(true) => run.assumed(id, &[], true),
        Decision::Assumed(false) => return run.assumed(id, &[], false),
        Decision::Open => return run.undecided(id, &[]),
        Decision::Certain(false) => return,
    }
    let successor = if retype.to == "." { "the root module".to_owned() } else { format!("`{}`", retype.to) };
    if let Some(template) = &retype.for_each {
        let collection = run.scope(&[]).about(None).evaluate(template);
        if run.context.original.is_repeated() {
            let why = format!("This must become several calls of {successor}, but has `count` or `for_each` already.");
            return run.draft.failed(rule, id, &[], &why);
        }
        if run.context.file.embedded.is_some() {
            return run.draft.failed(rule, id, &[], &format!("This must become several units, each of {successor}."));
        }
        if let Some(reason) = collection.as_error().or(collection.is_null().then_some("there is nothing to repeat")) {
            return run.draft.failed(rule, id, &[], &cannot_convert(&["for_each".to_owned()], reason));
        }
        let body = run.draft.body_mut(&[]);
        let item = Item::attribute("for_each", &collection).spaced();
        match body.items.iter().rposition(|item| matches!(item.name(), "source" | "version")) {
            Some(last) => body.items.insert(last + 1, item),
            None => append(body, item),
        }
    }
    run.draft.settle_doubts();
    run.nested(&retype.then);
    run.draft.submodule = Some(&retype.to);
    run.draft.edited(rule, id, &[], &format!("The call now uses {successor}."));
}
