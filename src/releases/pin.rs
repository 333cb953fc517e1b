//! How a call is made to select a release, in its author's style.

use semver::Version;

use super::listing::{Release, Releases};
use super::request::Request;
use super::tag::is_commit;
use crate::model::module_source::with_reference;
use crate::model::{Constraint, SourceKind, constraint};

/// The new text of one of a call's arguments.
#[derive(Clone)]
pub enum Pin {
    Version(String),
    Source(String),
}

impl Releases<'_> {
    /// A call that names a commit goes on naming one.
    pub fn pin(&self, request: &Request, to: &Release) -> Pin {
        if request.source.kind == SourceKind::Git {
            let commit = to.commit.clone().filter(|_| request.source.reference.as_deref().is_some_and(is_commit));
            let reference = commit.or(to.tag.clone()).unwrap_or_else(|| format!("v{}", to.version));
            return Pin::Source(with_reference(&request.text, &reference));
        }
        let released = Vec::from_iter(self.list(request).releases.iter().map(|release| release.version.clone()));
        Pin::Version(constraint(request.constraint.as_deref(), &to.version, &released))
    }
}

/// The constraint under which a plain `init` selects `to` among the `released` versions.
fn constraint(old: Option<&str>, to: &Version, released: &[Version]) -> String {
    let old = old.filter(|old| !old.trim().is_empty()).unwrap_or("~> 0.0");
    let raised = constraint::raise(old, to, true, false).map(|raised| raised.unwrap_or_else(|| old.to_owned()));
    let Ok(raised) = raised else { return to.to_string() };
    let selects = |text: &String| {
        let mut later = released.iter().filter(|version| *version > to);
        Constraint::parse(text).is_ok_and(|parsed| parsed.allows(to) && !later.any(|version| parsed.allows(version)))
    };
    let narrower = match raised.trim_start().strip_prefix("~>") {
        Some(rest) => format!("~>{}{to}", if rest.starts_with(' ') { " " } else { "" }),
        None => format!("{}, < {}.0", raised.split(',').next().unwrap_or_default(), to.major + 1),
    };
    [raised, narrower].into_iter().find(selects).unwrap_or_else(|| to.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn init_selects_the_release_that_was_verified() {
        let released = ["4.0.2", "5.1.0", "5.1.1", "5.21.0", "6.6.0"].map(|text| text.parse().unwrap());
        for (old, to, new) in [
            (Some("4.0.2"), "5.21.0", "5.21.0"),
            (Some("~> 4.0"), "5.21.0", "~> 5.21"),
            (Some("~>4.0"), "5.1.1", "~>5.1.1"),
            (Some("~> 4.0"), "5.1.0", "5.1.0"),
            (Some(">= 4.0"), "6.6.0", ">= 6.6"),
            (Some(">= 4.0"), "5.21.0", ">= 5.21, < 6.0"),
            (Some(">= 4.0, < 5.0"), "5.21.0", ">= 5.21, < 6.0"),
            (Some(">= 4.0, < 9.0"), "5.21.0", ">= 5.21, < 6.0"),
            (Some("~> 5.0"), "5.21.0", "~> 5.21"),
            (None, "5.21.0", "~> 5.21"),
        ] {
            assert_eq!(constraint(old, &to.parse().unwrap(), &released), new, "{old:?}");
        }
    }
}
