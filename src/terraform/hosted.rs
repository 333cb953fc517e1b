//! How a `cloud` block or the `remote` backend chooses its workspaces on HCP Terraform.

use serde_json::Value;

use super::DEFAULT_WORKSPACE;
use super::declaration::Settings;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hosted {
    /// A `cloud` block, with the one workspace that it names, if it does.
    Cloud(Option<String>),
    /// The `remote` backend with one workspace, which the command line knows as the default one.
    RemoteName(String),
    /// The `remote` backend with several workspaces, whose names the command line shortens.
    RemotePrefix(String),
}

impl Hosted {
    /// `None` for other backends.
    pub fn of(kind: &str, settings: &Settings) -> Option<Self> {
        let block = settings.get("workspaces").map(|block| block.get(0).unwrap_or(block));
        let given = |key| block?.get(key).and_then(Value::as_str).filter(|text| !text.is_empty()).map(str::to_owned);
        match kind {
            "cloud" => Some(Self::Cloud(given("name"))),
            "remote" => given("name").map(Self::RemoteName).or_else(|| given("prefix").map(Self::RemotePrefix)),
            _ => None,
        }
    }

    pub fn has_default_workspace(&self) -> bool {
        matches!(self, Self::RemoteName(_))
    }

    /// The name by which `workspace list` knows the workspace that the user means.
    pub fn listed_name<'a>(&'a self, given: &'a str) -> &'a str {
        match self {
            Self::Cloud(Some(name)) if given == DEFAULT_WORKSPACE => name,
            Self::RemoteName(name) if given == name => DEFAULT_WORKSPACE,
            Self::RemotePrefix(prefix) => given.strip_prefix(prefix).unwrap_or(given),
            _ => given,
        }
    }

    /// The value of `terraform.workspace` in a run on the server.
    pub fn full_name(&self, listed: &str) -> String {
        match self {
            Self::Cloud(_) => listed.to_owned(),
            Self::RemoteName(name) => name.clone(),
            Self::RemotePrefix(prefix) => format!("{prefix}{listed}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_workspace_is_found_by_either_name() {
        let hosted = |kind, workspaces| Hosted::of(kind, &[("workspaces".to_owned(), workspaces)].into());
        let prefixed = hosted("remote", json!([{"name": null, "prefix": "app-"}])).unwrap();
        assert_eq!(["dev", "app-dev"].map(|name| prefixed.listed_name(name)), ["dev", "dev"]);
        assert_eq!(prefixed.full_name("dev"), "app-dev");
        assert_eq!(hosted("remote", json!({"name": "app"})).unwrap().listed_name("app"), "default");
        assert_eq!(hosted("cloud", json!({"name": "app"})).unwrap().listed_name("default"), "app");
        assert_eq!(hosted("s3", json!({"name": "app"})), None);
    }
}
