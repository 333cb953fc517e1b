//! Version constraints, read as Terraform reads them and raised in their author's style.

use semver::{Prerelease, Version};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{0}` is not a version constraint that Terraform accepts")]
pub struct InvalidConstraint(String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Equal,
    NotEqual,
    Above,
    AtLeast,
    Below,
    AtMost,
    Pessimistic,
}

const OPERATORS: [(&str, Operator); 7] = [
    ("~>", Operator::Pessimistic),
    (">=", Operator::AtLeast),
    ("<=", Operator::AtMost),
    ("!=", Operator::NotEqual),
    (">", Operator::Above),
    ("<", Operator::Below),
    ("=", Operator::Equal),
];

#[derive(Clone, Debug, PartialEq, Eq)]
struct Clause {
    operator: Operator,
    version: Version,
    /// How many of major, minor and patch are written.
    parts: usize,
    /// The operator and the spaces after it, as written.
    prefix: String,
}

/// All clauses must hold. With none, every release is allowed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Constraint(Vec<Clause>);

impl Clause {
    fn parse(text: &str) -> Option<Self> {
        let (sign, operator) =
            OPERATORS.into_iter().find(|(sign, _)| text.starts_with(sign)).unwrap_or(("", Operator::Equal));
        let spelled = text[sign.len()..].trim_start();
        let prefix = text[..text.len() - spelled.len()].to_owned();
        let spelled = spelled.strip_prefix('v').unwrap_or(spelled);
        let spelled = spelled.split_once('+').map_or(spelled, |(version, _build)| version);
        let (numbers, pre) = match spelled.split_once('-') {
            Some((_, "")) => return None,
            Some((numbers, pre)) => (numbers, Prerelease::new(pre).ok()?),
            None => (spelled, Prerelease::EMPTY),
        };
        let numbers = numbers.split('.').map(|n| n.parse::<u32>().ok()).collect::<Option<Vec<_>>>()?;
        let number = |index: usize| numbers.get(index).copied().map_or(0, u64::from);
        let version = Version { pre, ..Version::new(number(0), number(1), number(2)) };
        (numbers.len() <= 3).then_some(Self { operator, version, parts: numbers.len(), prefix })
    }

    fn holds(&self, version: &Version) -> bool {
        let own = &self.version;
        let order = version.cmp_precedence(own);
        match self.operator {
            Operator::Equal => order.is_eq(),
            Operator::NotEqual => order.is_ne(),
            Operator::Above => order.is_gt(),
            Operator::AtLeast => order.is_ge(),
            Operator::Below => order.is_lt(),
            Operator::AtMost => order.is_le(),
            Operator::Pessimistic => {
                order.is_ge() && version.major == own.major && (self.parts < 3 || version.minor == own.minor)
            }
        }
    }

    fn is_floor(&self) -> bool {
        matches!(self.operator, Operator::Equal | Operator::Above | Operator::AtLeast | Operator::Pessimistic)
    }

    /// The same clause around `version`, of which `parts` numbers are written.
    fn with(&self, version: &Version, parts: usize) -> Self {
        let kept = |index: usize, number: u64| if index < parts { number } else { 0 };
        let version = Version::new(version.major, kept(1, version.minor), kept(2, version.patch));
        Self { version, parts, ..self.clone() }
    }

    /// The clause moved up to `to`. `None` if it then restricts nothing and can go.
    fn raised(&self, to: &Version, reusable: bool) -> Option<Self> {
        let to_minor = self.parts.max(if to.minor > 0 { 2 } else { 1 });
        let to_patch = if to.patch > 0 { 3 } else { to_minor };
        // Patch releases add no arguments, so a module has no reason to force one on its callers.
        let floor = if reusable { Version::new(to.major, to.minor, 0) } else { to.clone() };
        Some(match self.operator {
            Operator::NotEqual => return (self.version > *to).then(|| self.clone()),
            Operator::Equal => self.with(to, to_patch),
            Operator::Below | Operator::AtMost if self.holds(to) => self.clone(),
            Operator::Below => self.with(&Version::new(to.major + 1, 0, 0), self.parts),
            // A cap at the target would leave a module's callers one release to choose from.
            Operator::AtMost if reusable => {
                self.as_operator(Operator::Below).with(&Version::new(to.major + 1, 0, 0), self.parts)
            }
            Operator::AtMost => self.with(to, to_patch),
            Operator::AtLeast | Operator::Pessimistic if self.holds(to) && self.version >= floor => self.clone(),
            Operator::AtLeast | Operator::Pessimistic => self.with(&floor, to_minor),
            Operator::Above => self.as_operator(Operator::AtLeast).with(&floor, to_minor),
        })
    }

    /// The same clause with another operator, spaced as it was.
    fn as_operator(&self, operator: Operator) -> Self {
        let sign = OPERATORS.iter().find(|(_, known)| *known == operator).map_or("", |(sign, _)| sign);
        Self {
            operator,
            prefix: format!("{sign}{}", if self.prefix.ends_with(' ') { " " } else { "" }),
            ..self.clone()
        }
    }

    fn text(&self) -> String {
        let Version { major, minor, patch, pre, .. } = &self.version;
        let numbers = [major, minor, patch].map(u64::to_string)[..self.parts].join(".");
        format!("{}{numbers}{}{pre}", self.prefix, if pre.is_empty() { "" } else { "-" })
    }
}

impl Constraint {
    pub fn parse(text: &str) -> Result<Self, InvalidConstraint> {
        if text.trim().is_empty() {
            return Ok(Self::default());
        }
        let clauses: Option<_> = text.split(',').map(|clause| Clause::parse(clause.trim())).collect();
        clauses.map(Self).ok_or_else(|| InvalidConstraint(text.to_owned()))
    }

    /// Both constraints at once.
    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// For providers and modules: a pre-release is only selected where it is named exactly.
    pub fn allows(&self, version: &Version) -> bool {
        let named = || self.0.iter().any(|clause| clause.operator == Operator::Equal);
        (version.pre.is_empty() || named()) && self.0.iter().all(|clause| clause.holds(version))
    }

    /// For `required_version`, where `~> 1` has no upper bound and a pre-release counts as its release.
    pub fn allows_terraform(&self, version: &Version) -> bool {
        let release = Version::new(version.major, version.minor, version.patch);
        self.0.iter().all(|clause| match clause.operator {
            Operator::Pessimistic if clause.parts == 1 => release >= clause.version,
            _ => clause.holds(&release),
        })
    }

    /// The highest of the lower bounds.
    pub fn floor(&self) -> Option<Version> {
        let lowest = |clause: &Clause| match clause.operator {
            Operator::Above => Version { patch: clause.version.patch + 1, ..clause.version.clone() },
            _ => clause.version.clone(),
        };
        self.0.iter().filter(|clause| clause.is_floor()).map(lowest).max()
    }

    /// The highest major that is allowed, if there is an upper bound.
    pub fn last_major(&self) -> Option<u64> {
        let last = |Clause { operator, version, .. }: &Clause| match operator {
            Operator::Below if (version.minor, version.patch) == (0, 0) => Some(version.major.saturating_sub(1)),
            Operator::Below | Operator::AtMost | Operator::Equal | Operator::Pessimistic => Some(version.major),
            Operator::NotEqual | Operator::Above | Operator::AtLeast => None,
        };
        self.0.iter().filter_map(last).min()
    }

    /// The constraint as a lock file spells it: sorted by version, without repeats, and with whole versions except
    /// after `~>`.
    pub fn canonical(&self) -> String {
        use Operator::*;
        let rank = |clause: &Clause| {
            let order = [Above, AtLeast, Equal, Pessimistic, AtMost, Below, NotEqual];
            (clause.version.clone(), order.iter().position(|o| *o == clause.operator), clause.parts < 3)
        };
        let spell = |clause: &Clause| {
            let sign = OPERATORS.iter().find(|(_, o)| *o == clause.operator && *o != Equal);
            let parts = if clause.operator == Pessimistic { clause.parts.max(2) } else { 3 };
            Clause { parts, prefix: sign.map_or(String::new(), |(sign, _)| format!("{sign} ")), ..clause.clone() }
        };
        let mut clauses: Vec<_> = self.0.iter().map(spell).collect();
        clauses.sort_by_key(rank);
        clauses.dedup();
        clauses.iter().map(Clause::text).collect::<Vec<_>>().join(", ")
    }
}

/// `old` moved up to `to` in the same style, or `None` if it can stay.
///
/// Unless `to` is `exact` it stands for its whole major, and a constraint that already asks for a later release of that
/// major stays.
pub fn raise(old: &str, to: &Version, exact: bool, reusable: bool) -> Result<Option<String>, InvalidConstraint> {
    let constraint = Constraint::parse(old)?;
    if constraint.0.is_empty() || (!exact && constraint.floor().is_some_and(|f| f.major == to.major && f > *to)) {
        return Ok(None);
    }
    if !to.pre.is_empty() {
        return Ok((!constraint.allows(to)).then(|| to.to_string()));
    }
    let mut clauses: Vec<_> = constraint.0.iter().filter_map(|clause| clause.raised(to, reusable)).collect();
    if !clauses.iter().any(Clause::is_floor) {
        let model = &constraint.0[0];
        let floor =
            model.with(&Version::new(to.major, to.minor, if reusable { 0 } else { to.patch }), model.parts.max(2));
        clauses.insert(0, floor.as_operator(Operator::AtLeast));
    }
    Ok(respelled(old, &constraint, clauses))
}

/// A library's constraint, so that it allows the major of `to` and nothing below what its code `needs`. `None` if it can
/// stay. An exact pin stays one.
pub fn widen(old: &str, to: &Version, needs: Option<&Version>) -> Result<Option<String>, InvalidConstraint> {
    let constraint = Constraint::parse(old)?;
    let Some(model) = constraint.0.first() else { return Ok(None) };
    let floor = constraint.floor();
    if !to.pre.is_empty() || floor.as_ref() > Some(to) || constraint.0.iter().any(|one| one.operator == Operator::Equal)
    {
        return raise(old, to, false, true);
    }
    let raised = needs.filter(|needs| Some(*needs) > floor.as_ref());
    let floor_clause =
        |needs: &Version, like: &Clause| like.with(needs, like.parts.max(if needs.patch > 0 { 3 } else { 2 }));
    let cap =
        |like: &Clause| like.as_operator(Operator::Below).with(&Version::new(to.major + 1, 0, 0), like.parts.max(2));
    let widened = |clause: &Clause| {
        let low = raised.map_or(clause.clone(), |needs| floor_clause(needs, clause));
        match clause.operator {
            Operator::Pessimistic if low.holds(to) => vec![low],
            Operator::Pessimistic => vec![low.as_operator(Operator::AtLeast), cap(clause)],
            Operator::Above if raised.is_some() => vec![low.as_operator(Operator::AtLeast)],
            Operator::Above | Operator::AtLeast => vec![low],
            Operator::Below | Operator::AtMost if !clause.holds(to) => vec![cap(clause)],
            Operator::NotEqual if !clause.holds(to) || Some(&clause.version) < raised => Vec::new(),
            _ => vec![clause.clone()],
        }
    };
    let first =
        raised.filter(|_| floor.is_none()).map(|needs| floor_clause(needs, model).as_operator(Operator::AtLeast));
    Ok(respelled(old, &constraint, first.into_iter().chain(constraint.0.iter().flat_map(widened)).collect()))
}

/// The clauses with the commas of `old`, unless they are those that it has.
fn respelled(old: &str, constraint: &Constraint, mut clauses: Vec<Clause>) -> Option<String> {
    clauses.dedup();
    let comma = if old.contains(',') && !old.contains(", ") { "," } else { ", " };
    (clauses != constraint.0).then(|| clauses.iter().map(Clause::text).collect::<Vec<_>>().join(comma))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    fn version(text: &str) -> Version {
        text.parse().unwrap()
    }

    #[test]
    fn selects_what_terraform_selects() {
        let releases = ["0.1.0", "0.9.0", "2.0.0", "3.0.0", "3.1.0", "3.1.5", "3.9.0", "4.0.0", "4.1.0-beta1"];
        for (text, selected) in [
            ("~> 3", Some("3.9.0")),
            ("~> 3.0", Some("3.9.0")),
            ("~> 3.1.0", Some("3.1.5")),
            (">= 2.0", Some("4.0.0")),
            ("3.1", Some("3.1.0")),
            ("= 3.1", Some("3.1.0")),
            ("<= 3.1", Some("3.1.0")),
            ("!= 4.0.0", Some("3.9.0")),
            ("4.1.0-beta1", Some("4.1.0-beta1")),
            (">= 4.1.0-beta1", None),
        ] {
            let constraint = Constraint::parse(text).unwrap();
            assert_eq!(releases.into_iter().rfind(|r| constraint.allows(&version(r))), selected, "{text}");
        }
        for text in ["^3.1", "3.*", ">= 1 < 2", "1.2.3.4", ">=", "1,", "99999999999999999999", "1-"] {
            assert!(Constraint::parse(text).is_err(), "{text}");
        }
        assert!(Constraint::parse("~> 0").unwrap().allows_terraform(&version("1.15.5")));
        assert!(!Constraint::parse("~> 0.12").unwrap().allows_terraform(&version("1.15.5")));
    }

    #[test]
    fn a_librarys_floor_rises_only_as_far_as_its_code_needs() {
        for (old, needs, new) in [
            (">= 3.30.0, <= 3.94.0", None, Some(">= 3.30.0, < 5.0.0")),
            (">= 3.30.0, <= 3.94.0", Some("3.112.0"), Some(">= 3.112.0, < 5.0.0")),
            ("~>3.30", None, Some(">=3.30, <5.0")),
            ("~> 3.30", Some("4.0.0"), Some("~> 4.0")),
            ("~> 3.116.0", Some("4.9.0"), Some(">= 4.9.0, < 5.0.0")),
            ("<= 3.94.0", Some("4.0.0"), Some(">= 4.0.0, < 5.0.0")),
            ("> 3.0, != 3.5.0", Some("3.97.1"), Some(">= 3.97.1")),
            (">= 3.100", Some("3.90.0"), None),
            ("3.50.0", None, Some("4.74.0")),
        ] {
            let widened = widen(old, &version("4.74.0"), needs.map(version).as_ref());
            assert_eq!(widened.unwrap().as_deref(), new, "{old}");
        }
        let reusable = raise(">= 3.30.0, <= 3.94.0", &version("4.74.0"), true, true);
        assert_eq!(reusable.unwrap().as_deref(), Some(">= 4.74.0, < 5.0.0"));
    }

    #[test]
    fn keeps_the_authors_style() {
        for (old, to, new) in [
            ("~> 2.30", "3.13.1", "~> 3.13"),
            ("~>2.30.0", "3.13.1", "~>3.13.1"),
            ("~> 2", "3.0.0", "~> 3"),
            ("~> 3.0", "3.13.0", "~> 3.13"),
            ("2.30.0", "3.13.0", "3.13.0"),
            ("=2.30", "3.13.1", "=3.13.1"),
            (">= 2.30, < 3.0", "3.13.0", ">= 3.13, < 4.0"),
            (">=2.30.0,<3.0.0,!=2.31.0", "3.13.0", ">=3.13.0,<4.0.0"),
            ("> 2, < 6", "3.13.0", ">= 3.13, < 6"),
            ("<= 2.99", "3.13.0", ">= 3.13, <= 3.13"),
            (">= 2.0", "3.13.0", ">= 3.13"),
            ("~> 3.50", "3.13.0", "~> 3.13"),
            ("~> 2.30", "3.0.0-beta1", "3.0.0-beta1"),
        ] {
            assert_eq!(raise(old, &version(to), true, false).unwrap().as_deref(), Some(new), "{old}");
        }
        assert_eq!(raise(">= 2.0.0", &version("3.13.1"), true, true).unwrap().as_deref(), Some(">= 3.13.0"));
        assert_eq!(raise("~> 3.50", &version("3.13.0"), false, false), Ok(None));
    }

    #[test]
    fn spells_constraints_as_the_lock_file_does() {
        let constraint = Constraint::parse("< 4, ~>3.13, >=3, = 3.13, ~> 3.13").unwrap();
        assert_eq!(constraint.canonical(), ">= 3.0.0, 3.13.0, ~> 3.13, < 4.0.0");
    }

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_raised_constraint_allows_the_target_and_then_stays(
            clauses in prop::collection::vec("(~>|>=|<=|!=|>|<|=|) ?[1-5](\\.[0-3]){0,2}", 1..4),
            (major, minor, patch) in (1..6_u64, 0..4_u64, 0..3_u64),
            reusable: bool,
        ) {
            let (old, to) = (clauses.join(", "), Version::new(major, minor, patch));
            let new = raise(&old, &to, true, reusable).unwrap().unwrap_or(old);
            let constraint = Constraint::parse(&new).unwrap();
            prop_assert!(constraint.allows(&to), "{}", new);
            prop_assert!(!constraint.allows(&Version::new(major - 1, 99, 0)), "{}", new);
            prop_assert_eq!(raise(&new, &to, true, reusable), Ok(None));
        }
    }
}
