//! The module registry protocol.

use semver::Version;
use serde_json::Value;

use super::{Failure, Registry};
use crate::model::Constraint;
use crate::model::provider_address::short;

#[derive(Clone, Debug)]
pub struct Release {
    pub version: Version,
    /// The provider constraints, by `namespace/type`. `None` if the registry does not publish them, which the protocol
    /// allows.
    pub requirements: Option<Vec<(String, Constraint)>>,
}

impl Registry {
    /// The releases of `namespace/name/system`, oldest first. `subdirectory` is empty for the root module.
    pub fn module_releases(&self, host: &str, address: &str, subdirectory: &str) -> Result<Vec<Release>, Failure> {
        let answer = self.get_from_service(host, "modules.v1", &format!("{address}/versions"))?;
        let release = |entry: &Value| {
            let part = match subdirectory {
                "" => entry.get("root"),
                path => entry["submodules"].as_array().and_then(|all| all.iter().find(|one| one["path"] == path)),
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
