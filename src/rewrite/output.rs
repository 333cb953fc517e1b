//! Turns a module's drafts into new files, located findings and wanted steps.

use std::collections::BTreeSet;

use foldhash::HashSet;

use super::contract::Outcome;
use super::draft::{Draft, enabled};
use super::ignore::Ignores;
use super::module::{Faults, ModuleWork, files};
use super::nested::with_index;
use super::note::Note;
use crate::hcl::{self, Document, Expr, Item, ItemId, Replacements};
use crate::model::{ConfigImport, Expected, FileChange, Finding, Kind, ModuleOutcome};
use crate::project::{Site, SourceFile, json_edit};

pub const SYNTAX: &str = "tfhop/syntax";

pub fn unreadable(file: &SourceFile, consequence: &str) -> Option<Finding> {
    let error = file.error()?;
    let message = format!(
        "Column {}: {}. {consequence} Fix the file and run the upgrade again.",
        error.column,
        error.message.trim_end_matches('.')
    );
    Some(Finding::new(SYNTAX, Kind::Manual, &file.name, error.line, "", message))
}

/// An error names the blocks that did not come out as valid code.
pub fn finish(work: ModuleWork) -> Result<Outcome, Faults> {
    let ModuleWork { id, module, drafts, hops, needs, faults } = work;
    let mut outcome = Outcome::default();
    outcome.findings.extend(module.variable_files.iter().filter(|_| !hops.is_empty()).filter_map(unreadable_values));
    let hops = hops.into_iter().map(|(provider, pending)| (provider, pending.into_iter().map(str::to_owned).collect()));
    let mut result = ModuleOutcome { hops: hops.collect(), needs, ..ModuleOutcome::default() };
    let (mut written, mut drafts) = (HashSet::default(), drafts.into_iter().peekable());
    for (index, file) in files(module).enumerate() {
        let mut own = Vec::from_iter(std::iter::from_fn(|| drafts.next_if(|(site, _)| site.file == index)));
        outcome.findings.extend(unreadable(file, "It is left as it is."));
        let Some(document) = file.document().ok().filter(|_| !own.is_empty()) else { continue };
        for (site, draft) in &mut own {
            if let Some(why) = faults.get(site) {
                let message = format!(
                    "tfhop could not produce valid code for this block ({why}), so it is left as it is. Please report this."
                );
                draft.notes.push(Note::new(SYNTAX, Kind::Manual, draft.item.id, message));
                hand_over(draft, "The block is left as it is, so make that edit yourself.");
            } else if !file.editable {
                hand_over(draft, "This file is ignored or excluded, so make that edit yourself.");
            }
            // Several blocks may have asked for the same data source.
            draft.added.retain(|added| written.insert(added.address()));
            if !file.is_json {
                keep_comments(draft, &document.body.items[site.item]);
            }
        }
        note_unused_values(document, &mut own);
        write(file, document, own, &mut outcome, &mut result)?;
    }
    outcome.modules.extend((!result.hops.is_empty() || !result.calls.is_empty()).then_some((id, result)));
    Ok(outcome)
}

fn unreadable_values(file: &SourceFile) -> Option<Finding> {
    let error = file.error()?;
    let message = format!(
        "This variable file could not be read ({}), so its values were taken to be unknown. Fix it before the next plan.",
        error.message.trim_end_matches('.')
    );
    Some(Finding::new(SYNTAX, Kind::Review, &file.name, error.line, "", message))
}

/// Drops a draft's edits, and asks the user for them.
fn hand_over(draft: &mut Draft, request: &str) {
    for finding in draft.notes.iter_mut().map(|note| &mut note.finding).filter(|finding| finding.is_edit()) {
        finding.message = format!("{} {request}", finding.message);
        (finding.kind, finding.pinned) = (Kind::Manual, false);
    }
    (draft.is_changed, draft.added) = (false, Vec::new());
    if draft.remains.take().is_some() {
        draft.step = None;
    }
}

fn items<'d>(draft: &'d Draft) -> impl Iterator<Item = &'d Item> {
    std::iter::once(draft).chain(&draft.added).map(|draft| draft.remains.as_ref().unwrap_or(&draft.item))
}

/// Puts any comment whose code was folded away at the end of the block, so that none is lost.
fn keep_comments(draft: &mut Draft, original: &Item) {
    let had = if draft.is_changed && draft.remains.is_none() { original.all_comments() } else { Vec::new() };
    if had.is_empty() {
        return;
    }
    let has: Vec<String> = items(draft).flat_map(Item::all_comments).collect();
    let lost = hcl::missing_comments(&had, &has);
    if !lost.is_empty() {
        let mut gap = Item::gap();
        gap.add_comments(&lost);
        draft.block_mut().body.items.push(gap);
    }
}

/// A variable or local that the file no longer uses has lost its effect there, which its users should know.
fn note_unused_values(document: &Document, drafts: &mut [(Site, Draft)]) {
    let drafted: HashSet<usize> = drafts.iter().map(|(site, _)| site.item).collect();
    let untouched = document.body.items.iter().enumerate().filter(|(index, _)| !drafted.contains(index));
    let used = value_names(untouched.map(|(_, item)| item).chain(drafts.iter().flat_map(|(_, draft)| items(draft))));
    let unused = |(site, draft): &(Site, Draft)| {
        // A folded resource's values are in its host, which may be in another file.
        if draft.remains.is_some() && draft.added.is_empty() {
            return Vec::new();
        }
        Vec::from_iter(value_names([&document.body.items[site.item]]).difference(&used).map(|name| format!("`{name}`")))
    };
    let unused: Vec<_> = drafts.iter().map(unused).collect();
    for ((_, draft), unused) in drafts.iter_mut().zip(unused).filter(|(_, unused)| !unused.is_empty()) {
        let message = format!(
            "This block no longer uses {}, and nothing else in the file does. Check that no effect is lost.",
            unused.join(", ")
        );
        draft.notes.push(Note::new("tfhop/unused-value", Kind::Review, draft.item.id, message));
    }
}

/// Each `var.NAME` and `local.NAME` in the items.
fn value_names<'i>(items: impl IntoIterator<Item = &'i Item>) -> BTreeSet<&'i str> {
    let is_named_value =
        |node: &&Expr| node.attribute_name().is_some() && matches!(node.child(0).as_name(), Some("var" | "local"));
    items.into_iter().flat_map(Item::values).flat_map(Expr::nodes).filter(is_named_value).map(Expr::text).collect()
}

/// Gives the final line of an item in a top-level block.
type Lines<'l> = Box<dyn Fn(Site, ItemId) -> Option<usize> + 'l>;

/// The file's new bytes, unless there is no replacement. An error says why the result is not valid code.
fn render<'d>(
    file: &SourceFile,
    document: &'d Document,
    drafts: &[&(Site, Draft)],
) -> Result<(Option<Vec<u8>>, Lines<'d>), String> {
    let replacements: Replacements = drafts.iter().map(|(site, draft)| (site.item, items(draft).collect())).collect();
    Ok(match file.is_json {
        _ if replacements.is_empty() => (None, Box::new(|_, id| id.offset().map(|_| document.line(id)))),
        true => {
            let edited = json_edit::render(document, &replacements).ok_or("the edit has no JSON form")?;
            crate::project::json::parse(&edited.text).map_err(|error| error.message)?;
            let mark = if file.bytes.starts_with("\u{feff}".as_bytes()) { "\u{feff}" } else { "" };
            (
                Some(format!("{mark}{}", edited.text).into_bytes()),
                Box::new(move |site, _| edited.lines.get(site.item).copied()),
            )
        }
        false => {
            let mut rendered = document.render(&replacements);
            hcl::check(&rendered.bytes).map_err(|error| error.message)?;
            (Some(std::mem::take(&mut rendered.bytes)), Box::new(move |_, id| rendered.line(document, id)))
        }
    })
}

/// Which of the drafts, that together fail for the reason `why`, are to blame. If no part of them fails, all are.
fn blame(file: &SourceFile, document: &Document, drafts: &[&(Site, Draft)], why: &str) -> Faults {
    let halves = drafts.chunks(drafts.len().div_ceil(2)).filter(|half| half.len() < drafts.len());
    let failing = halves.filter_map(|half| Some(blame(file, document, half, &render(file, document, half).err()?)));
    let found = Faults::from_iter(failing.flatten());
    if found.is_empty() { drafts.iter().map(|(site, _)| (*site, why.to_owned())).collect() } else { found }
}

fn write(
    file: &SourceFile,
    document: &Document,
    drafts: Vec<(Site, Draft)>,
    outcome: &mut Outcome,
    result: &mut ModuleOutcome,
) -> Result<(), Faults> {
    let changed = Vec::from_iter(drafts.iter().filter(|(_, draft)| draft.is_changed));
    let (bytes, line) = render(file, document, &changed).map_err(|why| blame(file, document, &changed, &why))?;
    if let Some(after) = bytes.filter(|bytes| **bytes != *file.bytes) {
        outcome.files.push(FileChange {
            path: file.path.clone(),
            before: Some(file.bytes.clone()),
            after: Some(after),
        });
    }

    for (site, mut draft) in drafts {
        let (top, ignores) = (draft.item.id, Ignores::of(file, site.item));
        let added = std::mem::take(&mut draft.added);
        for draft in std::iter::once(draft).chain(added) {
            let address = draft.address();
            let own_line = line(site, draft.item.id).or_else(|| line(site, top)).unwrap_or(1);
            let (import, label) = (config_import(&draft), draft.block().label(0).to_owned());
            for Note { at, mut finding, .. } in draft.notes {
                (finding.file, finding.line, finding.address) =
                    (file.place(), line(site, at).unwrap_or(own_line), address.to_string());
                outcome.findings.extend(
                    Some(finding).filter(|finding| finding.kind == Kind::Rewritten || !ignores.covers(&finding.rule)),
                );
            }
            if let Some(mut step) = draft.step.map(|step| step.wanted) {
                (step.from_config, step.file, step.line) = (import, file.place(), own_line);
                step.to.clone_from(&address);
                result.steps.push(step);
            }
            let expected = draft.expected.into_iter().map(|expected| Expected { address: address.clone(), ..expected });
            match draft.call {
                Some(mut call) => {
                    expected.for_each(|one| call.expected.extend((!call.expected.contains(&one)).then_some(one)));
                    result.calls.insert(label, *call);
                }
                None => result.expected.extend(expected),
            }
            result.choices.extend(draft.choices);
        }
    }
    Ok(())
}

fn config_import(draft: &Draft) -> Option<ConfigImport> {
    let id = draft.step.as_ref()?.config_id.as_ref()?;
    let (address, body) = (draft.address(), draft.body(&[]));
    let (for_each, to, id) = match (body.value("count"), body.value("for_each")) {
        (Some(count), _) => {
            let indexes = Expr::call("range", [count.bare().clone()]);
            (Some(indexes), format!("{address}[each.value]"), with_index(id, &Expr::path("each.value")))
        }
        (_, Some(for_each)) => (Some(for_each.clone()), format!("{address}[each.key]"), id.clone()),
        _ => {
            let once = |enabled: &Expr| enabled.choose(&Expr::array([Expr::number(1)]), &Expr::array::<Expr>([]));
            (enabled(draft.block()).map(once), address.to_string(), id.clone())
        }
    };
    Some(ConfigImport {
        for_each: for_each.map(|value| value.standalone().to_string()),
        to,
        id: id.standalone().to_string(),
    })
}
