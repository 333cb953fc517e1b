//! The two versions between which an example or a fixture is upgraded.

use semver::Version;

use crate::rules::{Pack, Rule};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Versions {
    pub from: Version,
    pub to: Version,
}

impl Versions {
    /// The versions that the pack was checked against, or else the first of each of its two majors.
    pub fn of_pack(pack: &Pack) -> Self {
        let from = pack.from.clone().unwrap_or(Version::new(pack.major.saturating_sub(1), 0, 0));
        Self { from, to: pack.to.clone().unwrap_or(Version::new(pack.major, 0, 0)) }
    }

    /// The pack's own versions, widened as far as `rule` needs to fire.
    pub fn for_rule(pack: &Pack, rule: &Rule) -> Self {
        let Self { from, to } = Self::of_pack(pack);
        let last = rule.removed.as_ref().filter(|removed| **removed <= to).unwrap_or(&rule.deprecated);
        Self { from: if *last <= from { major_before(last) } else { from }, to: to.max(rule.deprecated.clone()) }
    }

    /// Versions that end at `to`, if the rule is no more than a deprecation there.
    pub fn for_deprecation(rule: &Rule, to: &Version) -> Option<Self> {
        let only_warns = rule.deprecated <= *to && rule.removed.as_ref().is_none_or(|removed| removed > to);
        only_warns.then(|| Self { from: major_before(&rule.deprecated), to: to.clone() })
    }
}

/// The start of the major that leads up to `version`.
fn major_before(version: &Version) -> Version {
    Version::new(version.major.saturating_sub(u64::from(version.minor == 0 && version.patch == 0)), 0, 0)
}
