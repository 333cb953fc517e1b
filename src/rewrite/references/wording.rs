//! What the user is told about a read of something that changed.

use super::path::{Remark, Usage};
use crate::hcl::ItemId;
use crate::model::{BlockAddress, Kind};
use crate::rewrite::note::{Note, advice, sentences};
use crate::rewrite::trail::{Effect, Entry};
use crate::rewrite::unhandled::UNHANDLED;
use crate::schema::Subject;

pub fn note(entry: &Entry, remark: Remark, owner: &BlockAddress, at: ItemId, usage: Usage) -> Note {
    let subject = format!("This reads `{}` of `{owner}`", entry.dotted());
    let rule = entry.rule;
    let advice = rule.and_then(advice);
    let successor = match entry.effect {
        Effect::Moved { to, .. } if !to.is_empty() && !entry.is_in_place() => format!("is now `{}`", to.join(".")),
        Effect::Extracted { .. } => "is now a resource of its own".to_owned(),
        _ => "changed".to_owned(),
    };
    let (kind, what, advice) = match remark {
        Remark::Rewritten
            if rule.is_some_and(|it| it.review.is_some() && (entry.is_in_place() || it.subject == Subject::Module)) =>
        {
            (Kind::Review, format!("{subject}, which {successor}."), rule.and_then(|rule| rule.review.as_deref()))
        }
        Remark::Rewritten => (Kind::Rewritten, format!("{subject}, which {successor}."), None),
        Remark::Widened => {
            (Kind::Review, format!("{subject}, and now names the whole of it, since its parts changed."), None)
        }
        Remark::MayBeAbsent => (
            Kind::Review,
            format!(
                "{subject}, a block that is now left out where it is switched off. An index fails there, so make sure that this read is guarded, or wrap it in `try`."
            ),
            None,
        ),
        Remark::NoLongerFails => (
            Kind::Review,
            format!(
                "{subject}, which {successor}. Where a block or an instance is absent, the old read failed and the fallback applied; the new one gives a value."
            ),
            None,
        ),
        Remark::Reordered => (
            Kind::Review,
            format!("{subject}, which is now a set. `tolist` sorts it, so check that nothing relies on the old order."),
            None,
        ),
        Remark::Flagged(kind) if rule.is_none() => {
            (kind, format!("{subject}, whose type changed. Check how the value is used."), None)
        }
        Remark::Flagged(kind) if entry.has_new_values() => {
            (kind, format!("{subject}, whose values have new names. Check what the value is compared with."), advice)
        }
        Remark::Flagged(kind) => (kind, format!("{subject}."), advice),
        Remark::Lost(kind) => (
            kind,
            format!("{subject}, which {successor} in a way that tfhop cannot follow here. Rewrite the reference."),
            advice,
        ),
        Remark::Gone(kind) => (
            kind,
            format!("{subject}, which the new version drops."),
            advice.or(Some("Take the value from elsewhere, or delete the reference.")),
        ),
    };
    let is_hidden = usage.is_caught && kind == Kind::Manual;
    let message =
        sentences([Some(what.as_str()), is_hidden.then_some("The fallback beside it now always applies."), advice]);
    let kind = if is_hidden { Kind::Review } else { kind };
    match (rule, remark) {
        (Some(rule), _) => Note::of(rule, kind, at, &[], message),
        (None, Remark::Flagged(_) | Remark::Gone(_)) => Note::new(UNHANDLED, kind, at, message),
        (None, _) => Note::new(if kind == Kind::Manual { UNHANDLED } else { "tfhop/list-or-set" }, kind, at, message),
    }
}
