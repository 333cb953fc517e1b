//! What Terraform's CLI configuration says about mirrors, hosts and tokens.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::Value;
use url::Url;

use super::http::host_of;
use crate::base::error::{Error, Result};
use crate::base::text::decode;
use crate::hcl::{Block, Expr};
use crate::model::provider_address::short;
use crate::project::cli_config_file;

/// The merged CLI configuration. It does not implement `Debug`, because it holds tokens.
#[derive(Default)]
pub struct CliConfig {
    /// `None` without a `provider_installation` block.
    pub methods: Option<Vec<Method>>,
    /// The directories that Terraform searches when there is no such block.
    pub implied_mirrors: Vec<PathBuf>,
    /// The providers, as `namespace/type` or with a host, that a local build stands in for whatever their version.
    pub dev_overrides: Vec<String>,
    /// By host, in lower case, with its port unless that is the default.
    pub tokens: BTreeMap<String, String>,
    /// What `host` blocks say in place of service discovery.
    pub services: BTreeMap<String, Value>,
}

/// One block of `provider_installation`.
pub struct Method {
    pub source: Source,
    include: Vec<String>,
    exclude: Vec<String>,
}

/// Where providers are installed from.
pub enum Source {
    Direct,
    Directory(PathBuf),
    Network(String),
}

impl Method {
    /// Whether the method applies to the provider `host/namespace/type`.
    pub fn serves(&self, address: &str) -> bool {
        let matches = |pattern: &String| {
            let pattern = pattern.to_lowercase();
            let has_host = pattern.matches('/').count() == 2;
            let is_public = short(address) != address;
            (has_host || is_public) && pattern.rsplit('/').zip(address.rsplit('/')).all(|(a, b)| a == "*" || a == b)
        };
        (self.include.is_empty() || self.include.iter().any(matches)) && !self.exclude.iter().any(matches)
    }
}

impl CliConfig {
    /// Reads the configuration files and `TF_TOKEN_` variables that the environment `env` leads to.
    pub fn load(env: &BTreeMap<OsString, OsString>) -> Result<Self> {
        let path = |name: &str| env.get(&OsString::from(name)).filter(|value| !value.is_empty()).map(PathBuf::from);
        let home = cli_config_file::home(&path);
        let data = home.as_ref().map(|home| home.join(if cfg!(windows) { "terraform.d" } else { ".terraform.d" }));
        let mut files = Vec::new();
        if cli_config_file::named(&path).is_some() {
            files.extend(data.iter().map(|data| data.join("credentials.tfrc.json")));
        } else {
            files.extend(data.iter().flat_map(std::fs::read_dir).flatten().flatten().map(|entry| entry.path()));
            files.retain(|file| file.to_string_lossy().trim_end_matches(".json").ends_with(".tfrc"));
            files.sort();
        }
        files.extend(cli_config_file::find(&path, &["terraform", "tofu"]));
        let shared = path("XDG_DATA_HOME").or_else(|| Some(home?.join(".local/share")));
        let plugins =
            data.map(|data| data.join("plugins")).into_iter().chain(shared.map(|dir| dir.join("terraform/plugins")));
        let mut config = Self { implied_mirrors: plugins.collect(), ..Self::default() };
        for file in files.iter().filter(|file| file.is_file()) {
            config.read(file)?;
        }
        for (name, token) in env {
            if let Some(host) = name.to_str().and_then(|name| name.strip_prefix("TF_TOKEN_")) {
                let host = host.replace("__", "-").replace('_', ".");
                config.tokens.insert(canonical_host(&host), token.to_string_lossy().into_owned());
            }
        }
        Ok(config)
    }

    fn read(&mut self, file: &Path) -> Result<()> {
        let bytes = std::fs::read(file).map_err(|error| Error::io("read", file, error))?;
        let text = decode(&bytes).ok_or_else(|| Error::io("read", file, "it is not text"))?;
        // A parser's own message may quote a token.
        let invalid = |line| Error::at(file.display(), line, "this CLI configuration cannot be read");
        if text.trim_start().starts_with('{') {
            let json: Value = serde_json::from_str(&text).map_err(|error| invalid(error.line()))?;
            let entries = |key: &str| json[key].as_object().into_iter().flatten();
            let token =
                |(host, entry): (&String, &Value)| Some((canonical_host(host), entry["token"].as_str()?.to_owned()));
            self.tokens.extend(entries("credentials").filter_map(token));
            self.services
                .extend(entries("host").map(|(host, entry)| (canonical_host(host), entry["services"].clone())));
            return Ok(());
        }
        let document = cli_config_file::parse(&text).map_err(|error| invalid(error.line))?;
        for block in document.body.blocks("credentials") {
            self.tokens.extend(string(block, "token").map(|token| (canonical_host(block.label(0)), token)));
        }
        for block in document.body.blocks("host") {
            let services = block.body.value("services").and_then(Expr::value);
            self.services.extend(services.map(|services| (canonical_host(block.label(0)), services)));
        }
        for installation in document.body.blocks("provider_installation") {
            self.methods = Some(installation.body.items.iter().filter_map(|item| method(item.as_block()?)).collect());
            let overrides = installation.body.value("dev_overrides").and_then(Expr::value).unwrap_or_default();
            self.dev_overrides.extend(overrides.as_object().into_iter().flatten().map(|(name, _)| name.to_lowercase()));
        }
        Ok(())
    }
}

fn method(block: &Block) -> Option<Method> {
    let source = match block.ident() {
        "direct" => Source::Direct,
        "filesystem_mirror" => Source::Directory(string(block, "path")?.into()),
        "network_mirror" => Source::Network(string(block, "url")?),
        _ => return None,
    };
    let patterns = |name| serde_json::from_value(block.body.value(name)?.value()?).ok();
    Some(Method {
        source,
        include: patterns("include").unwrap_or_default(),
        exclude: patterns("exclude").unwrap_or_default(),
    })
}

fn string(block: &Block, name: &str) -> Option<String> {
    block.body.value(name)?.as_string()
}

fn canonical_host(host: &str) -> String {
    let url = Url::parse(&format!("https://{host}"));
    url.map_or_else(|_| host.to_lowercase(), |url| host_of(&url))
}
