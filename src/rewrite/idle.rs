//! Spares running a rule on a block that lacks what the rule is about, as most blocks do.

use super::catalog::Urgency;
use super::draft::Draft;
use super::filter::{Fingerprint, NameFilter};
use super::nested;
use super::operations::settles_reads;
use super::references::{Entry, Trail};
use crate::hcl::Body;
use crate::rules::{Operation, Remove, Rule};

/// The names in a block, at any depth.
pub type Contents = NameFilter<16>;

/// All that a rule does to such a block.
#[derive(Clone)]
pub struct Idle<'a> {
    /// The first, middle and last name of the path that it needs.
    needs: [Fingerprint; 3],
    entry: Option<Entry<'a>>,
}

impl<'a> Idle<'a> {
    /// `None` if that depends on the block.
    pub fn of(rule: &'a Rule, urgency: Urgency) -> Option<Self> {
        let (mut trail, is_guarded) = (Trail::default(), rule.when.is_some());
        let path = match &rule.operation {
            _ if rule.draft || settles_reads(rule) => return None,
            Operation::Convert(convert) if !is_guarded && convert.default.is_none() && convert.with.is_empty() => {
                if !convert.keep {
                    trail.converted(rule, convert, urgency);
                }
                &convert.from[..]
            }
            Operation::Flag(path) | Operation::Remove(Remove { path, read: None, .. }) if is_guarded => path,
            Operation::Flag(path) => {
                trail.flagged(rule, path, urgency.of_flag(rule));
                path
            }
            Operation::Remove(remove) if !is_guarded => {
                trail.removed(rule, &remove.path, remove.read.as_ref(), urgency);
                &remove.path
            }
            Operation::Reshape(reshape) if !is_guarded => {
                trail.reshaped(rule, reshape, urgency);
                &reshape.from
            }
            Operation::Set(set) if !set.create => set.path.split_last()?.1,
            _ => return None,
        };
        Some(Self {
            needs: [path.first()?, &path[path.len() / 2], path.last()?].map(|name| Fingerprint::of(name)),
            entry: trail.entries.pop(),
        })
    }

    /// False if the rule has to run.
    #[inline]
    pub fn stands_in(&self, draft: &mut Draft<'a>) -> bool {
        let contents = draft.contents();
        let is_absent = self.needs.iter().any(|name| !contents.may_match(*name));
        if let Some(entry) = self.entry.as_ref().filter(|_| is_absent) {
            draft.trail.entries.push(entry.clone());
        }
        is_absent
    }
}

pub fn contents(body: &Body) -> Contents {
    fn add(body: &Body, names: &mut Contents) {
        for item in &body.items {
            names.insert(nested::name(item));
            nested::content(item).into_iter().for_each(|inner| add(inner, names));
        }
    }
    let mut names = Contents::default();
    add(body, &mut names);
    names
}
