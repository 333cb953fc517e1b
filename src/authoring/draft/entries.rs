//! The new entries of `drafts.toml`: one for each change that no rule or draft covers.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::propose::Proposal;
use crate::authoring::check::account::{self, Status};
use crate::authoring::pack_dir::PackDir;
use crate::authoring::rule_text;
use crate::base::error::Result;
use crate::rules::Pack;
use crate::schema::{Change, ChangeKind};

pub const DRAFTS: &str = "drafts.toml";
pub const PREAMBLE: &str = "\
# Proposals from the schemas. Each only yields findings until you confirm it and delete its `draft` line.
# Then move it to its service's file. `tfhop rules draft` only ever appends here.
";

/// The TOML of each draft, and how many of them name a successor.
pub fn drafts(
    pack_dir: &PackDir,
    changes: &[Change],
    propose: impl Fn(&Change) -> Proposal,
) -> Result<(Vec<String>, usize)> {
    let packs = pack_dir.packs()?;
    let own = packs.iter().find(|pack| pack.major == pack_dir.major).cloned().unwrap_or_default();
    let pack = Pack { major: pack_dir.major, changes: changes.to_vec(), ..own };
    let mut taken: BTreeSet<_> = pack.rules.iter().map(|rule| rule.id.clone()).collect();
    let drafted = |change: &Change| {
        let mut rules = pack.rules.iter().filter(|rule| rule.applies_to(change.subject, &change.type_name));
        rules.any(|rule| rule.answer(change).is_some() || rule.draft && rule.operation.path() == &change.path[..])
    };
    let open = changes.iter().zip(account::accounts(&pack, &packs));
    let open = open.filter(|(change, account)| account.status == Status::Unaccounted && !drafted(change));
    let proposals: Vec<_> = open.map(|(change, _)| (change, propose(change))).collect();

    let supplied: BTreeSet<_> =
        proposals.iter().filter_map(|(c, p)| Some((c.subject, &c.type_name, p.target.as_ref()?))).collect();
    let mut entries = Vec::new();
    for (change, proposal) in &proposals {
        if change.kind == ChangeKind::Required && supplied.contains(&(change.subject, &change.type_name, &change.path))
        {
            continue;
        }
        let mut keys = proposal.keys.clone();
        let path = if keys[0] == ("flag", "true".into()) { &[] } else { &change.path[..] };
        let id = format!("{}/v{}/{}", pack_dir.provider, pack.major, change.subject.address(&change.type_name, path));
        if !taken.insert(id.clone()) {
            let free = (2..).find(|number| taken.insert(format!("{id}:{number}"))).unwrap_or_default();
            keys.push(("name", rule_text::quote(&free.to_string())));
        }
        keys.push(("draft", "true".into()));
        entries.push((change, rule_text::render(change.subject, &change.type_name, &keys)));
    }
    // Inner blocks are reshaped before outer ones.
    entries.sort_by_key(|(change, _)| (change.subject, &change.type_name, Reverse(change.path.len())));
    let successors = proposals.iter().filter(|(_, p)| p.target.is_some() || p.keys[0].0 == "retype").count();
    Ok((entries.iter().map(|(_, text)| format!("\n{text}")).collect(), successors))
}
