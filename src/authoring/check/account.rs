//! Which rule covers each breaking change.

use semver::Version;
use serde::Serialize;

use crate::rules::{Answer, Operation, Pack, Reason, Rule, all_rules};
use crate::schema::Change;
use crate::schema::interface::is_left_to_the_engine;

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Rewritten,
    Flagged,
    Harmless,
    Drift,
    Unaccounted,
}

/// One breaking change, and what the pack does about it.
#[derive(Clone, Debug, Serialize)]
pub struct Account {
    pub address: String,
    pub change: String,
    /// The kind of change, as `changes.tsv` names it.
    pub kind: &'static str,
    pub status: Status,
    /// The rule's operation; `engine` for a list that became a set or the reverse, and for a stricter type.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The advice of a flagged change, the reason of an entry, or what an unaccounted one lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    #[serde(skip)]
    pub whole_type: bool,
}

/// `packs` are all of the provider's: an older one may hold a rule that only this hop requires.
pub fn accounts(pack: &Pack, packs: &[Pack]) -> Vec<Account> {
    let mut accounts = Vec::new();
    for changes in pack.changes.chunk_by(|a, b| (a.subject, &a.type_name) == (b.subject, &b.type_name)) {
        let Change { subject, type_name, .. } = &changes[0];
        let rules: Vec<_> = all_rules(packs).filter(|rule| rule.applies_to(*subject, type_name)).collect();
        accounts.extend(changes.iter().map(|change| account(change, pack, &rules)));
    }
    accounts
}

fn account(change: &Change, pack: &Pack, rules: &[&Rule]) -> Account {
    let required = |rule: &Rule| {
        let previous = Version::new(pack.major.saturating_sub(1), 0, 0);
        rule.removed.as_ref().is_some_and(|removed| *removed > previous && removed.major <= pack.major)
    };
    let status = |answer| if answer == Answer::Edit { Status::Rewritten } else { Status::Flagged };
    let covering: Vec<_> = rules.iter().filter_map(|&rule| Some((status(rule.answer(change)?), rule))).collect();
    let best = covering
        .iter()
        .filter(|(_, rule)| !rule.draft && required(rule))
        .min_by_key(|(status, rule)| (*status, matches!(rule.operation, Operation::Remove(_))));
    let blank = Account {
        address: change.address(),
        change: change.kind.to_string(),
        kind: change.kind.word(),
        status: Status::Unaccounted,
        by: None,
        rule: None,
        text: None,
        whole_type: change.path.is_empty(),
    };
    if let Some(&(status, rule)) = best {
        let text = rule.manual.clone().or(rule.review.clone()).filter(|_| status == Status::Flagged);
        return Account { status, by: Some(rule.operation.keyword()), rule: Some(rule.id.clone()), text, ..blank };
    }
    if change.is_list_set_swap() || is_left_to_the_engine(change) {
        return Account { status: Status::Rewritten, by: Some("engine"), ..blank };
    }
    for (status, entry) in [(Status::Drift, pack.drift_entry(change)), (Status::Harmless, pack.harmless_entry(change))]
    {
        if let Some(entry) = entry {
            return Account { status, text: Some(entry.text.clone()), ..blank };
        }
    }
    let near = covering.iter().filter(|(_, rule)| rule.major == pack.major || rule.deprecated.major + 1 >= pack.major);
    let text = near.map(|(_, rule)| rule).next().map(|rule| match rule.draft {
        true => format!("the rule at {} is still a draft", rule.origin),
        false => format!("the rule at {} is not required in this hop: see its `removed`", rule.origin),
    });
    Account { text: text.or_else(|| unclear_entry(change, pack)), ..blank }
}

/// Why an entry that reaches the change's path does not cover it.
fn unclear_entry(change: &Change, pack: &Pack) -> Option<String> {
    let reaches = |entry: &Reason| entry.reaches(change.subject, &change.type_name, &change.path);
    let is_drift = pack.drift.iter().any(reaches);
    if is_drift && !change.kind.is_behaviour() {
        return Some("a [[drift]] entry cannot cover code that stops being valid".to_owned());
    }
    let word = change.kind.word();
    (is_drift || pack.harmless.iter().any(reaches))
        .then(|| format!("the entry for this path may be about another change; if not, name `{word}` in its `change`"))
}
