//! Rewrites `ignore_changes`, whose entries are paths in the block itself.

use super::path::{ReadStep, Remark, TrailWalk, Usage};
use crate::hcl::{self, Expr, Item, ItemId};
use crate::model::Kind;
use crate::rewrite::draft::Draft;
use crate::rewrite::note::Note;
use crate::rewrite::trail::{Effect, Trail};

/// What a path becomes, or `None` if it is gone, with the remarks that its trail entries gave.
fn walk(trail: &Trail, path: &Expr, usage: Usage) -> (Option<Expr>, Vec<(usize, Remark)>) {
    let (root, steps) = path.chain();
    let steps = std::iter::once(ReadStep::new(root.text())).chain(steps.into_iter().map(ReadStep::written)).collect();
    let mut walk = TrailWalk {
        entries: &trail.entries,
        base: &Expr::name("self"),
        identify: &|_, _, _| None,
        import: &mut |_| None,
        remarks: Vec::new(),
    };
    let read = walk.read(steps, 0, usage);
    let new =
        read.as_ref().and_then(|new| new.text().strip_prefix("self.")).and_then(|new| match hcl::is_identifier(new) {
            true => Some(Expr::name(new)),
            false if new == path.text() => Some(path.clone()),
            false => Expr::parse(new).ok(),
        });
    (new, walk.remarks)
}

/// For a top-level attribute that changed: its new name if it has one, and whether its value is as it was.
pub fn renamed_path(trail: &Trail, name: &str) -> Option<(Option<String>, bool)> {
    let (new, remarks) = walk(trail, &Expr::name(name), Usage { ignores_order: true, ..Usage::default() });
    let new = new.and_then(|new| new.as_name().map(str::to_owned));
    (!remarks.is_empty() && new.as_deref() != Some(name)).then(|| (new.clone(), new.is_some()))
}

/// Each entry that moves something out of the nested block at `block`, with the path where that ends up.
fn hoisted(trail: &Trail, block: &[&str]) -> Vec<(usize, Expr)> {
    let is_inside = |path: &[String]| path.iter().take(block.len()).eq(block);
    let hoisted = trail.entries.iter().enumerate().filter_map(|(index, entry)| {
        let Effect::Moved { to, .. } = entry.effect else { return None };
        let path = (is_inside(entry.parents) && !is_inside(to)).then(|| Expr::parse(&to.join("[0].")))?.ok()?;
        let later = Trail { entries: trail.entries[index + 1..].to_vec(), ..Trail::default() };
        Some((index, walk(&later, &path, AS_PATH).0?))
    });
    hoisted.collect()
}

/// The first entry that moves something from outside into the nested block at `block`.
fn nested_into(trail: &Trail, block: &[&str]) -> Option<usize> {
    let is_inside = |path: &[String]| path.iter().take(block.len()).eq(block);
    trail.entries.iter().position(|entry| {
        matches!(entry.effect, Effect::Moved { to, .. } if to.len() > block.len() && is_inside(to) && !is_inside(entry.parents))
    })
}

const AS_PATH: Usage = Usage { is_path: true, ignores_order: false, is_spread: false, is_caught: false };

/// The entries that replace one entry of `ignore_changes`, and the finding about it. `None` if it stays.
fn revise(trail: &Trail, entry: &Expr, at: ItemId) -> Option<(Vec<Expr>, Note)> {
    // Old code quotes the paths.
    let old = entry.as_string().map_or_else(|| Some(entry.clone()), |text| Expr::parse(&text).ok())?;
    let (new, remarks) = walk(trail, &old, AS_PATH);
    let (root, steps) = old.chain();
    let names = Vec::from_iter([root.text()].into_iter().chain(steps.iter().filter_map(|step| step.selected_name())));
    // On a later run the entry has its successors, and what it covers has been reported.
    let (left, entered) = match trail.is_repeat {
        true if remarks.is_empty() => return None,
        _ => (hoisted(trail, &names), nested_into(trail, &names)),
    };
    let crossed = left.first().map(|(index, _)| *index).or(entered).map(|index| (index, Remark::Rewritten));
    let (index, remark) = remarks.last().copied().or(crossed)?;
    let successors = left.into_iter().map(|(_, path)| path);
    let (kind, paths) = match (new, remark) {
        (None, Remark::Lost(kind)) => (kind, vec![entry.clone()]),
        (new, _) => (Kind::Rewritten, new.into_iter().chain(successors).collect()),
    };
    let is_wider = entered.is_some() || remarks.iter().any(|(_, remark)| *remark == Remark::Widened);
    // An extracted setting takes its entry along.
    let is_lost = paths.is_empty() && !matches!(trail.entries[index].effect, Effect::Extracted { .. });
    let what = match paths.as_slice() {
        _ if kind != Kind::Rewritten => "changed in a way that tfhop cannot follow. Name its successor".to_owned(),
        [] => "is no longer here, so its entry is dropped".to_owned(),
        [same] if same.same_as(&old) => "now holds arguments that stood outside it".to_owned(),
        paths => format!("is now {}", paths.iter().map(|path| format!("`{path}`")).collect::<Vec<_>>().join(", ")),
    };
    let (kind, advice) = match (is_lost, is_wider) {
        (true, _) => (Kind::Review, " If another argument or block carries that setting now, ignore that one."),
        (_, true) => {
            (kind.max(Kind::Review), " That may cover more than before, so check that nothing you manage is ignored.")
        }
        _ => (kind, ""),
    };
    let message = format!("In `ignore_changes`, `{old}` {what}.{advice}");
    let note = match trail.entries[index].rule {
        Some(rule) => Note::of(rule, kind, at, &[], message),
        None => Note::new("tfhop/ignore-changes", kind, at, message),
    };
    Some((paths, note))
}

pub fn rewrite_ignore_changes(draft: &mut Draft) {
    let Some(lifecycle) = draft.body(&[]).items.iter().find(|item| item.name() == "lifecycle") else { return };
    let attribute = lifecycle.as_block().and_then(|block| block.body.get("ignore_changes"));
    let Some((id, list)) = attribute.and_then(|item| Some((item.id, item.value()?))) else { return };
    if *list.kind() != hcl::Kind::Array {
        return;
    }

    let revised: Vec<_> = list.children().map(|entry| revise(&draft.trail, entry, id)).collect();
    let mut present: Vec<Expr> =
        list.children().zip(&revised).filter(|(_, new)| new.is_none()).map(|(old, _)| old.clone()).collect();
    let (mut new_list, mut notes) = (list.clone(), Vec::new());
    let mut position = 0;
    for revision in revised {
        let Some((mut paths, note)) = revision else {
            position += 1;
            continue;
        };
        paths.retain(|path| {
            !present.iter().any(|other| other.same_as(path)) && {
                present.push(path.clone());
                true
            }
        });
        new_list = new_list.spliced(position, &paths);
        position += paths.len();
        notes.push(note);
    }
    if notes.is_empty() {
        return;
    }
    let (lifecycle, is_alone) = (lifecycle.id, draft.body(&[lifecycle.id]).items.len() == 1);
    match (new_list.children().len(), is_alone) {
        (0, true) => draft.get_mut(&[], lifecycle).into_iter().for_each(Item::discard),
        (0, false) => draft.get_mut(&[lifecycle], id).into_iter().for_each(Item::discard),
        _ => draft.get_mut(&[lifecycle], id).into_iter().for_each(|item| item.set_value(&new_list)),
    }
    draft.notes.extend(notes);
}
