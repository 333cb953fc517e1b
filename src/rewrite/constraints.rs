//! Raises a provider's version constraints, in `required_providers` and in old-style provider blocks.

use std::collections::HashSet;

use semver::Version;

use super::draft::Draft;
use super::learned;
use super::note::Note;
use crate::hcl::{Block, Expr, Item, ItemId};
use crate::model::Kind;
use crate::model::constraint::InvalidConstraint;
use crate::project::Module;
use crate::rules::{Hop, Operation, Rule, all_rules};

pub const RULE: &str = "tfhop/constraint";

/// The attributes of a top-level block that constrain the hop's provider, each with the blocks around it.
pub fn find<'b>(block: &'b Block, module: &Module, hop: &Hop) -> Vec<(Vec<ItemId>, &'b Item)> {
    let is_ours = |name: &str| module.local_names(&hop.provider.addresses).contains(&name);
    match block.ident() {
        "provider" if is_ours(block.label(0)) => {
            block.body.get("version").map(|item| (Vec::new(), item)).into_iter().collect()
        }
        "terraform" => {
            let lists = block.body.items.iter().filter(|item| item.name() == "required_providers");
            let entries = lists.flat_map(|list| {
                list.as_block()
                    .into_iter()
                    .flat_map(move |block| block.body.items.iter().map(move |entry| (vec![list.id], entry)))
            });
            entries.filter(|(_, entry)| is_ours(entry.name())).collect()
        }
        _ => Vec::new(),
    }
}

/// The oldest release that takes what the rules wrote into these blocks. What is left to a person is for the target.
pub fn needed<'d, 'a: 'd>(drafts: impl Iterator<Item = &'d Draft<'a>>, hop: &Hop) -> Option<Version> {
    let notes = drafts.flat_map(|draft| draft.added.iter().chain([draft])).flat_map(|draft| &draft.notes);
    let findings = Vec::from_iter(notes.map(|note| &note.finding));
    if findings.iter().any(|finding| finding.kind == Kind::Manual || finding.rule == learned::RULE) {
        return Some(Version::new(hop.to.major, hop.to.minor, 0));
    }
    let ids = HashSet::<_>::from_iter(findings.iter().map(|finding| finding.rule.as_str()));
    let fired = all_rules(&hop.provider.packs).filter(|rule| ids.contains(rule.id.as_str()));
    let edits = fired.filter(|rule| !matches!(rule.operation, Operation::Flag(_)));
    edits.flat_map(|rule| targets_asked(rule).chain([rule.since.clone()])).filter(|version| *version <= hop.to).max()
}

/// The versions in the rule's calls of `target`, which say from when on its edit is right.
fn targets_asked(rule: &Rule) -> impl Iterator<Item = Version> {
    let calls = rule.when.iter().flat_map(Expr::nodes).filter_map(|node| node.arguments_of("target"));
    calls.filter_map(|arguments| arguments.first()?.as_str()?.parse().ok())
}

/// `change` gives the new text of a constraint, or `None` if it can stay.
pub fn raise(
    draft: &mut Draft,
    module: &Module,
    hop: &Hop,
    change: &dyn Fn(&str) -> Result<Option<String>, InvalidConstraint>,
) {
    let found = find(draft.block(), module, hop)
        .into_iter()
        .filter_map(|(place, item)| Some((place, item.id, item.value()?.clone())));
    for (place, id, value) in found.collect::<Vec<_>>() {
        let is_object = *value.kind() == crate::hcl::Kind::Object;
        let Some(version) = (if is_object { value.entry("version") } else { Some(&value) }) else { continue };
        let old = version.as_string().unwrap_or_else(|| version.to_string());
        let (kind, message) = match change(&old) {
            Ok(None) => continue,
            Ok(Some(new)) => {
                let raised =
                    value.map_children(|_, child| child.is(version).then(|| Expr::string(&new))).filter(|_| is_object);
                draft
                    .get_mut(&place, id)
                    .into_iter()
                    .for_each(|item| item.set_value(&raised.clone().unwrap_or_else(|| Expr::string(&new))));
                (Kind::Rewritten, format!("The constraint on {} goes from `{old}` to `{new}`.", hop.provider.name))
            }
            Err(error) => (Kind::Manual, format!("{error}. Change it to allow {} {}.", hop.provider.name, hop.to)),
        };
        draft.notes.push(Note::new(RULE, kind, id, message));
    }
}
