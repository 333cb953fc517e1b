//! Which rule covers each breaking change.

use semver::Version;
use serde::Serialize;

use crate::rules::load::expression::Uses;
use crate::rules::{Conversion, Operation, Pack, Rule, Set, SetValue, Shape, all_rules};
use crate::schema::{Change, ChangeKind};

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Rewritten,
    Flagged,
    Harmless,
    Unaccounted,
}

/// One breaking change, and what the pack does about it.
#[derive(Clone, Debug, Serialize)]
pub struct Account {
    pub address: String,
    pub change: String,
    pub status: Status,
    /// The rule's operation; `engine` for a list that became a set, or the reverse.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub by: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    /// The advice of a flagged change, the reason of a harmless one, or what an unaccounted one lacks.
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
    let covering: Vec<_> = rules.iter().filter_map(|&rule| Some((effect(rule, change)?, rule))).collect();
    let best = covering
        .iter()
        .filter(|(_, rule)| !rule.draft && required(rule))
        .min_by_key(|(status, rule)| (*status, matches!(rule.operation, Operation::Remove(_))));
    let blank = Account {
        address: change.address(),
        change: change.kind.to_string(),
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
    if change.is_list_set_swap() {
        return Account { status: Status::Rewritten, by: Some("engine"), ..blank };
    }
    if let Some(harmless) = pack.harmless_entry(change.subject, &change.type_name, &change.path) {
        return Account { status: Status::Harmless, text: Some(harmless.reason.clone()), ..blank };
    }
    let near = covering.iter().filter(|(_, rule)| rule.major == pack.major || rule.deprecated.major + 1 >= pack.major);
    let text = near.map(|(_, rule)| rule).next().map(|rule| match rule.draft {
        true => format!("the rule at {} is still a draft", rule.origin),
        false => format!("the rule at {} is not required in this hop: see its `removed`", rule.origin),
    });
    Account { text, ..blank }
}

/// What `rule` does about `change`, if anything. Unlike [`Rule::covers`], this depends on the kind of change: a
/// `remove` is about its path, but does not supply it once it is required.
pub fn effect(rule: &Rule, change: &Change) -> Option<Status> {
    let (operation, path) = (&rule.operation, &change.path[..]);
    let source = operation.path();
    let (at, under) = (path == source, path.len() > source.len() && path.starts_with(source));
    let consumed = operation.consumed().any(|sibling| path.starts_with(&sibling));
    // These two concern code that does not write the path.
    let when_absent = matches!(change.kind, ChangeKind::Required | ChangeKind::Default { .. });
    let writes = operation.target().is_some_and(|target| target.starts_with(path)) && when_absent;
    let rewritten = match operation {
        Operation::Retype(_) => true,
        _ if path.is_empty() && !matches!(operation, Operation::Flag(_)) => false,
        Operation::Extract(extract) => extract.names.contains(&path[0]) || extract.reads.contains(&path[0]),
        Operation::Remove(_) => under || at && !when_absent,
        Operation::Set(Set { value: SetValue::Unknown, .. }) => return writes.then_some(Status::Flagged),
        Operation::Set(_) => writes,
        Operation::Convert(convert) => {
            let computes = matches!(convert.value, Conversion::Value(_));
            let supplies = computes || convert.default.is_some();
            let moves = convert.from != convert.to;
            match change.kind {
                _ if under => moves || computes,
                ChangeKind::Required => writes && (supplies || moves),
                ChangeKind::Default { .. } => (writes || at) && supplies,
                _ => at || consumed,
            }
        }
        Operation::Relink(_) => writes || !when_absent && (at || consumed),
        Operation::Reshape(reshape) => {
            let keeps_names = matches!(reshape.shape, Shape::Object { value: None } | Shape::List { value: None });
            writes || at && !when_absent || under && (!keeps_names || reshape.from != reshape.to)
        }
        Operation::Flag(_) => {
            // Advice about a whole block covers a part of it only if it stops the run or asks about that part.
            let asks = |when| path.last().is_some_and(|name| Uses::of(when).paths.iter().any(|p| p.contains(name)));
            let covers = match &rule.when {
                Some(when) => at || asks(when) && (under || when_absent),
                None => at || under && (rule.manual.is_some() || !source.is_empty()),
            };
            return covers.then_some(Status::Flagged);
        }
    };
    rewritten.then_some(Status::Rewritten)
}
