//! Inputs that a unit has always passed, that its old release ignored, and that the new one would read.
//!
//! A parent's `inputs` go to every unit, so a module that gains a variable called `name` may find it set already.

use crate::hcl::Item;
use crate::model::Kind;
use crate::project::TERRAGRUNT_RULE;
use crate::project::embedded::{Form, Input};
use crate::rewrite::draft::Draft;
use crate::rewrite::moved_call::CallRewriter;
use crate::rewrite::note::Note;
use crate::schema::ChangeKind;

/// Takes a call to its new release. In a unit, the rules do not get to see what the old release ignored.
pub fn upgrade_call<'a>(rewriter: &CallRewriter<'_, '_, 'a>, item: &Item) -> Draft<'a> {
    let file = rewriter.context.file;
    let Some(Form::Call(call)) = file.embedded.as_ref().map(|code| &code.form).filter(|_| !rewriter.call.is_done)
    else {
        return rewriter.upgrade(item);
    };
    let (ignored, others): (Vec<_>, Vec<_>) = call.inputs.iter().partition(|input| is_new(rewriter, &input.name));
    let item_of = |item: &Item, input: &Input| item.as_block()?.body.get(&input.name).cloned();
    let shown = without(item, &ignored);
    let mut draft = rewriter.upgrade(&shown);
    if draft.call.is_none() {
        return rewriter.upgrade(item);
    }
    let release = format!("{} {}", rewriter.hop.dependency.name, rewriter.hop.to);
    for input in ignored {
        let Some(passed) = item_of(item, input).filter(|_| item_of(&draft.item, input).is_none()) else { continue };
        let message = format!(
            "The old release ignored `{}`, and {release} reads it. Check that this value is right for the unit, or \
             replace it in the unit's own `inputs`.",
            input.name
        );
        draft.notes.push(Note::new(TERRAGRUNT_RULE, Kind::Manual, passed.id, message));
        draft.block_mut().body.items.push(passed);
    }
    for input in others.into_iter().filter(|input| input.at.host != file.disk_path()) {
        if is_written(&draft, input) && is_written(&rewriter.upgrade(&without(&shown, &[input])), input) {
            let message = format!(
                "Another input has become `{}` in {release}, and the unit gets a value under that name from here. If the \
                 old release ignored this one, give the unit the other's value in its own `inputs`.",
                input.name
            );
            let at = item_of(&draft.item, input).map_or(item.id, |passed| passed.id);
            draft.notes.push(Note::new(TERRAGRUNT_RULE, Kind::Manual, at, message));
        }
    }
    draft
}

/// Whether the first that the packs on the way say of the input is that it is new.
fn is_new(rewriter: &CallRewriter, name: &str) -> bool {
    let mut changes = rewriter.hop.changes(rewriter.call);
    changes
        .find(|change| change.path[..] == [name])
        .is_some_and(|first| matches!(first.kind, ChangeKind::NewDefault { .. }))
}

fn without(call: &Item, inputs: &[&Input]) -> Item {
    let mut call = call.clone();
    if let Some(block) = call.as_block_mut() {
        block.body.items.retain(|item| inputs.iter().all(|input| input.name != item.name()));
    }
    call
}

/// Whether a rule has put a value under the input's name, other than an old default.
fn is_written(draft: &Draft, input: &Input) -> bool {
    let mut edits = draft.notes.iter().map(|note| &note.finding).filter(|finding| finding.is_edit() && !finding.pinned);
    draft.body(&[]).get(&input.name).is_some()
        && edits.any(|edit| edit.path.iter().any(|path| path[..] == [&*input.name]))
}
