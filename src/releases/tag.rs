//! The git tags that name releases.

use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;
use semver::Version;

use crate::model::VersionSpec;

/// A tag that ends in a version, such as `v1.2.0`, `1.2` or `network/v1.2.0`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tag {
    /// What stands before the number, with any `v`.
    pub prefix: String,
    /// A tag that leaves numbers out follows the newest of the releases that it covers.
    pub version: VersionSpec,
}

impl Tag {
    pub fn parse(name: &str) -> Option<Self> {
        static TAG: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^((?:.*?[/_@-])??[vV]?)(\d+\.\d+\.\d+(?:-[\w.-]+)?|\d+\.\d+|\d+)$").expect("it is valid")
        });
        let (_, [prefix, number]) = TAG.captures(name).filter(|_| !is_commit(name))?.extract();
        let version = match Vec::from_iter(number.split('.'))[..] {
            // A branch such as `fix-123` is no release.
            [_] if !prefix.ends_with(['v', 'V']) => return None,
            [_, _] => format!("{number}.x").parse().ok()?,
            _ => number.parse().ok()?,
        };
        Some(Self { prefix: prefix.to_owned(), version })
    }

    /// What the releases of one module have in common, in a repository that holds several.
    pub fn series(&self) -> &str {
        self.prefix.trim_end_matches(['v', 'V'])
    }

    pub fn spell(&self, version: &Version) -> String {
        format!("{}{version}", self.prefix)
    }
}

/// Whether a module may break its callers on the way. Within a major, or a minor of major 0, it promises not to.
pub fn may_break(from: &Version, to: &Version) -> bool {
    from.major < to.major || (to.major == 0 && from.major == 0 && from.minor < to.minor)
}

pub fn is_commit(reference: &str) -> bool {
    (7..=64).contains(&reference.len()) && reference.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The command that lists a repository's tags.
pub fn command(url: &str) -> Command {
    let mut command = Command::new("git");
    command.args(["ls-remote", "--tags", "--", url]).env("GIT_TERMINAL_PROMPT", "0");
    command
}

/// Each tag in the command's output, with its commit.
pub fn listed(output: &str) -> Vec<(String, String)> {
    let mut tags = std::collections::BTreeMap::new();
    // An annotated tag is listed twice, and the second line has the commit.
    for (commit, name) in output.lines().filter_map(|line| line.split_once("\trefs/tags/")) {
        tags.insert(name.trim_end_matches("^{}").to_owned(), commit.to_owned());
    }
    tags.into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_tags_that_people_give_releases() {
        for (name, prefix, version) in [
            ("v1.2.0", "v", "1.2.0"),
            ("1.2.0-rc.1", "", "1.2.0-rc.1"),
            ("v1.2.0-1", "v", "1.2.0-1"),
            ("s3-bucket/v10.0.1", "s3-bucket/v", "10.0.1"),
            ("ec2-2.0", "ec2-", "2.0.x"),
            ("v3", "v", "3.x"),
        ] {
            let tag = Tag::parse(name).unwrap();
            assert_eq!((&*tag.prefix, &*tag.version.to_string()), (prefix, version), "{name}");
        }
        for name in ["main", "fix-123", "1234567", "a1b2c3d", "dev1.2.0"] {
            assert_eq!(Tag::parse(name), None, "{name}");
        }
    }
}
