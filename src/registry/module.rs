//! The module registry protocol.

use semver::Version;
use serde_json::Value;

use super::{Failure, Registry};
use crate::model::Constraint;
use crate::model::provider_address::short;

/// A module call's `source`, where it names a registry.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ModuleAddress {
    pub host: String,
    /// `namespace/name/system`.
    pub package: String,
    /// What follows `//`.
    pub subdirectory: Option<String>,
}

#[derive(Clone, Debug)]
pub struct Release {
    pub version: Version,
    /// The provider constraints, by `namespace/type`. `None` if the registry does not publish them, which the protocol
    /// allows.
    pub requirements: Option<Vec<(String, Constraint)>>,
}

impl ModuleAddress {
    pub fn parse(source: &str, default_host: &str) -> Option<Self> {
        let (package, subdirectory) = source.split_once("//").map_or((source, None), |(a, b)| (a, Some(b)));
        let (host, package) = match package.matches('/').count() {
            2 => (default_host, package),
            3 => package.split_once('/')?,
            _ => return None,
        };
        let is_plain_name =
            |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
        let is_host = host.contains('.') && !host.starts_with('.') && !host.contains("::") && !host.contains('@');
        (package.split('/').all(is_plain_name) && is_host && !matches!(host, "github.com" | "bitbucket.org")).then(
            || Self {
                host: host.to_lowercase(),
                package: package.to_owned(),
                subdirectory: subdirectory.map(|path| path.trim_matches('/').to_owned()),
            },
        )
    }
}

impl Registry {
    /// The module's releases, oldest first.
    pub fn module_releases(&self, address: &ModuleAddress) -> Result<Vec<Release>, Failure> {
        let answer = self.get_from_service(&address.host, "modules.v1", &format!("{}/versions", address.package))?;
        let release = |entry: &Value| {
            let part = match &address.subdirectory {
                Some(path) => {
                    entry["submodules"].as_array().and_then(|all| all.iter().find(|one| one["path"] == **path))
                }
                None => entry.get("root"),
            };
            let requirements = part.and_then(|part| part["providers"].as_array());
            let requirements = requirements.map(|all| all.iter().filter_map(requirement).collect());
            Some(Release { version: super::version(entry["version"].as_str()?)?, requirements })
        };
        let entries = answer["modules"][0]["versions"].as_array().into_iter().flatten();
        let mut releases: Vec<_> = entries.filter_map(release).collect();
        releases.sort_by(|a, b| a.version.cmp(&b.version));
        Ok(releases)
    }
}

fn requirement(entry: &Value) -> Option<(String, Constraint)> {
    let field = |name: &str| entry[name].as_str().filter(|text| !text.is_empty());
    let source = match field("source") {
        Some(source) => source.to_owned(),
        None => format!("{}/{}", field("namespace").unwrap_or("hashicorp"), field("name")?),
    };
    let source = short(&source.to_lowercase()).to_owned();
    Some((source, Constraint::parse(field("version").unwrap_or_default()).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_registry_sources_from_the_others() {
        let parse = |source| ModuleAddress::parse(source, "r.io").map(|a| (a.host, a.package, a.subdirectory));
        assert_eq!(parse("a/b/c"), Some(("r.io".into(), "a/b/c".into(), None)));
        assert_eq!(parse("X.io:8443/a/b/c//m/n"), Some(("x.io:8443".into(), "a/b/c".into(), Some("m/n".into()))));
        for source in
            ["./a/b", "../a/b/c", "github.com/a/b", "github.com/a/b/c", "git::https://x.io/a/b", "git@x.io:a/b/c/d"]
        {
            assert_eq!(parse(source), None, "{source}");
        }
    }
}
