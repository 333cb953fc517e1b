//! A unit is planned with the outputs that its dependencies have today. Once those change, that plan no longer holds.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a Terragrunt unit takes from another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct OutputsRead {
    pub root: String,
    /// Absent if it may read any of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outputs: Option<BTreeSet<String>>,
}

/// Why each unit's plan does not hold, by the unit's name. `changed` has the outputs that each plan changes.
pub fn outdated<'a>(
    reads: &[(&'a str, &'a [OutputsRead])],
    changed: &BTreeMap<&str, BTreeSet<&str>>,
) -> BTreeMap<&'a str, String> {
    let mut found = BTreeMap::new();
    loop {
        let why = |read: &OutputsRead| {
            let OutputsRead { root, outputs } = read;
            let is_read = |name: &&&str| outputs.as_ref().is_none_or(|names| names.contains(**name));
            match changed.get(root.as_str()).and_then(|names| names.iter().find(is_read)) {
                Some(name) => Some(format!("the output `{name}` of `{root}`, which changes")),
                None => found.contains_key(root.as_str()).then(|| format!("outputs of `{root}`, which may change")),
            }
        };
        let open = reads.iter().filter(|(unit, _)| !found.contains_key(unit));
        let next = Vec::from_iter(open.filter_map(|(unit, reads)| Some((*unit, reads.iter().find_map(why)?))));
        if next.is_empty() {
            return found;
        }
        found.extend(next);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_reaches_those_who_read_it_and_their_readers() {
        let read = |root: &str, name: Option<&str>| {
            [OutputsRead { root: root.into(), outputs: name.map(|name| BTreeSet::from([name.into()])) }]
        };
        let all = [read("app", Some("url")), read("db", Some("host")), read("db", Some("port")), read("db", None)];
        let reads = Vec::from_iter(["dns", "app", "firewall", "whole"].into_iter().zip(all.iter().map(|r| &r[..])));
        let found = outdated(&reads, &BTreeMap::from([("db", BTreeSet::from(["host"]))]));
        assert_eq!(Vec::from_iter(found.keys().copied()), ["app", "dns", "whole"]);
        assert_eq!(found["app"], "the output `host` of `db`, which changes");
    }
}
