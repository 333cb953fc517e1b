//! Which blocks a Terraform understands, and the `required_version` that says so.

use std::fmt;

use semver::Version;

use crate::model::Constraint;
use crate::terraform::{Flavor, Terraform};

/// A kind of step block, in the order in which Terraform gained them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Feature {
    Moved,
    Import,
    /// `import` with `for_each`, or with an id that is not a literal.
    ImportExpressions,
    /// `removed` with `destroy = false`.
    Removed,
    MovedAcrossTypes,
}

/// A binary's kind and version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub flavor: Flavor,
    pub version: Version,
}

impl Dialect {
    pub fn of(binary: &Terraform) -> Self {
        Self { flavor: binary.flavor, version: binary.version.clone() }
    }

    /// The newest release, among those that differ in their features, that the constraint allows.
    pub fn newest(flavor: Flavor, constraint: &Constraint) -> Self {
        let oldest = Self { flavor, version: Version::new(0, 13, 0) };
        let complete = oldest.first_with(Feature::MovedAcrossTypes).version;
        let allowed =
            |minor| (0..=20).map(|patch| Version::new(1, minor, patch)).find(|v| constraint.allows_terraform(v));
        let floor = constraint.floor().filter(|floor| *floor >= complete);
        floor
            .or_else(|| (0..=complete.minor).rev().find_map(allowed))
            .map_or(oldest, |version| Self { flavor, version })
    }

    /// The first release of this flavor that has the feature.
    pub fn first_with(&self, feature: Feature) -> Self {
        let minor = match (feature, self.flavor) {
            (Feature::Moved, _) => 1,
            (Feature::Import, _) => 5,
            (Feature::ImportExpressions, _) | (Feature::Removed, Flavor::Terraform) => 7,
            (Feature::MovedAcrossTypes, Flavor::Terraform) => 8,
            // Earlier OpenTofu has `removed` but not its `lifecycle`, without which Terraform destroys the object.
            (Feature::Removed | Feature::MovedAcrossTypes, Flavor::OpenTofu) => 10,
        };
        Self { flavor: self.flavor, version: Version::new(1, minor, 0) }
    }

    pub fn has(&self, feature: Feature) -> bool {
        (self.version.major, self.version.minor) >= (1, self.first_with(feature).version.minor)
    }

    pub fn program(&self) -> &'static str {
        if self.flavor == Flavor::OpenTofu { "tofu" } else { "terraform" }
    }
}

impl fmt::Display for Dialect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?} {}.{}", self.flavor, self.version.major, self.version.minor)
    }
}

/// `required_version` with its floor raised to `needed`, in the author's style. `None` if it is high enough.
pub fn raise_floor(constraint: &str, needed: &Version) -> Option<String> {
    let floor = |text: &str| Constraint::parse(text).ok().map(|constraint| constraint.floor());
    if floor(constraint)?.is_some_and(|floor| floor >= *needed) {
        return None;
    }
    let short = format!("{}.{}", needed.major, needed.minor);
    let mut clauses: Vec<String> = constraint.split(',').filter(|c| !c.trim().is_empty()).map(str::to_owned).collect();
    let Some(clause) = clauses.iter_mut().find(|clause| floor(clause).flatten().is_some()) else {
        clauses.iter_mut().take(1).for_each(|first| first.insert(0, ' '));
        clauses.insert(0, format!(">= {short}"));
        return Some(clauses.join(","));
    };
    let (operator, old) = clause.split_at(clause.find(|c: char| c.is_ascii_digit())?);
    let operator = if operator.trim() == ">" { operator.replace('>', ">=") } else { operator.to_owned() };
    *clause = format!("{operator}{short}{}", if old.matches('.').count() > 1 { ".0" } else { "" });
    Some(clauses.join(","))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_allowed_version_decides() {
        for (constraint, expected) in [
            ("", Some(Feature::MovedAcrossTypes)),
            (">= 0.12", Some(Feature::MovedAcrossTypes)),
            ("1.12.2", Some(Feature::MovedAcrossTypes)),
            ("~> 1.7.0", Some(Feature::Removed)),
            ("= 1.5.7", Some(Feature::Import)),
            (">= 1.0, < 1.5", Some(Feature::Moved)),
            ("~> 0.14", None),
        ] {
            let dialect = Dialect::newest(Flavor::Terraform, &Constraint::parse(constraint).unwrap());
            let features = [Feature::MovedAcrossTypes, Feature::Removed, Feature::Import, Feature::Moved];
            assert_eq!(features.into_iter().find(|feature| dialect.has(*feature)), expected, "{constraint}");
        }
    }

    #[test]
    fn a_floor_is_raised_in_its_own_style() {
        for (old, new) in [
            (">= 1.0", Some(">= 1.7")),
            (">=0.13.1", Some(">=1.7.0")),
            ("> 0.12", Some(">= 1.7")),
            ("~> 1.3", Some("~> 1.7")),
            ("< 2.0, >= 1.2", Some("< 2.0, >= 1.7")),
            ("< 2.0", Some(">= 1.7, < 2.0")),
            (">= 1.7", None),
            ("1.9.0", None),
        ] {
            assert_eq!(raise_floor(old, &Version::new(1, 7, 0)).as_deref(), new, "{old}");
        }
    }
}
