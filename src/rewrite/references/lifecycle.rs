//! `ignore_changes`, whose entries are paths in the block itself.

use super::path::{Remark, Step, Usage, Walk};
use super::trail::Trail;
use crate::finding::Kind;
use crate::hcl::{self, Expr};
use crate::rewrite::draft::{Draft, Note};

/// What a path becomes, `None` if it is gone; and the remarks on the way.
fn walk(trail: &Trail, path: &Expr, usage: Usage) -> (Option<Expr>, Vec<(usize, Remark)>) {
    let (root, steps) = path.chain();
    let steps = std::iter::once(Step::new(root.text())).chain(steps.into_iter().map(Step::written)).collect();
    let mut walk =
        Walk { entries: &trail.entries, base: &Expr::name("self"), import: &mut |_| None, remarks: Vec::new() };
    let new = walk.read(steps, 0, usage).and_then(|new| Expr::parse(new.text().strip_prefix("self.")?).ok());
    (new, walk.remarks)
}

/// For a top-level attribute that changed: its new name if it has one, and whether its value is as it was.
pub fn renamed_path(trail: &Trail, name: &str) -> Option<(Option<String>, bool)> {
    let (new, remarks) = walk(trail, &Expr::name(name), Usage { ignores_order: true, ..Usage::default() });
    let new = new.and_then(|new| new.as_name().map(str::to_owned));
    (!remarks.is_empty() && new.as_deref() != Some(name)).then(|| (new.clone(), new.is_some()))
}

pub fn rewrite_ignore_changes(draft: &mut Draft) {
    let lifecycle = draft.body(&[]).items.iter().find(|item| item.name() == "lifecycle");
    let attribute = lifecycle.and_then(|item| Some((item.id, item.as_block()?.body.get("ignore_changes")?)));
    let Some((lifecycle, id, list)) =
        attribute.and_then(|(lifecycle, item)| Some((lifecycle, item.id, item.value()?.clone())))
    else {
        return;
    };
    if *list.kind() != hcl::Kind::Array {
        return;
    }

    let (mut paths, mut dropped, mut notes): (Vec<Expr>, Vec<usize>, Vec<Note>) = (Vec::new(), Vec::new(), Vec::new());
    let renamed = list.map_children(|index, entry| {
        // Old code quotes the paths.
        let old = entry.as_string().map_or_else(|| Some(entry.clone()), |text| Expr::parse(&text).ok())?;
        let (new, remarks) = walk(&draft.trail, &old, Usage { is_path: true, ..Usage::default() });
        let (last, remark) = remarks.last().map(|(last, remark)| (&draft.trail.entries[*last], *remark)).unzip();
        let is_repeat = new.as_ref().is_some_and(|new| {
            paths.iter().any(|path| path.same_as(new))
                || (!new.same_as(&old) && list.children().any(|other| other.same_as(new)))
        });
        paths.extend(new.clone().filter(|_| !is_repeat));
        let (kind, what) = match (&new, remark) {
            (_, None) => return None,
            (None, Some(Remark::Lost(kind))) => {
                (kind, "changed in a way that tfhop cannot follow. Name its successor".to_owned())
            }
            (None, _) => (Kind::Rewritten, "is no longer here, so its entry is dropped".to_owned()),
            (Some(new), _) => (Kind::Rewritten, format!("is now `{new}`")),
        };
        let message = format!("In `ignore_changes`, `{old}` {what}.");
        notes.push(last.and_then(|entry| entry.rule).map_or_else(
            || Note::new("tfhop/ignore-changes", kind, id, &message),
            |rule| Note::of(rule, kind, id, &[], &message),
        ));
        dropped.extend((is_repeat || (new.is_none() && kind == Kind::Rewritten)).then_some(index));
        new
    });
    if renamed.is_some() || !dropped.is_empty() {
        let list = renamed.unwrap_or(list).without(&dropped);
        draft.get_mut(&[lifecycle], id).into_iter().for_each(|item| item.set_value(&list));
    }
    draft.notes.extend(notes);
}
