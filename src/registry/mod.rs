//! Lists the versions of providers and modules, by the registry and mirror protocols. An upgrade works without it.

mod cli_config;
mod http;
mod module;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use semver::Version;
use serde_json::Value;
use url::Url;

use self::http::{Fetched, Http};

pub use cli_config::{CliConfig, Source};
pub use http::Failure;
pub use module::Release;

const TIMEOUT_SECONDS: u64 = 10;

pub struct Registry {
    config: CliConfig,
    /// Why the CLI configuration could not be read. It may name mirrors, so no registry is asked then.
    unconfigured: Option<Failure>,
    http: Http,
    /// Each host's discovery document.
    discovered: Mutex<BTreeMap<String, Fetched>>,
}

/// The versions from the sources that answered, and why the other sources did not.
#[derive(Clone, Debug, Default)]
pub struct Versions {
    pub found: BTreeSet<Version>,
    pub failures: Vec<Failure>,
}

impl Registry {
    /// Follows Terraform's CLI configuration. Unless `online`, only filesystem mirrors are asked.
    pub fn new(online: bool) -> Self {
        let (mut config, unconfigured) = match CliConfig::load(&std::env::vars_os().collect()) {
            Ok(config) => (config, None),
            Err(error) => (CliConfig::default(), Some(Failure::Unconfigured(error.message))),
        };
        let seconds = std::env::var("TF_REGISTRY_CLIENT_TIMEOUT").ok().and_then(|text| text.parse().ok());
        let timeout =
            Duration::from_secs(seconds.filter(|seconds| (1..=3600).contains(seconds)).unwrap_or(TIMEOUT_SECONDS));
        let http = Http::new(online.then_some(timeout), std::mem::take(&mut config.tokens));
        Self { config, unconfigured, http, discovered: Mutex::default() }
    }

    /// The versions of `host/namespace/type` that `init` could install.
    pub fn provider_versions(&self, address: &str) -> Versions {
        let results: Vec<_> = match &self.config.methods {
            Some(methods) => {
                let serving = methods.iter().filter(|method| method.serves(address));
                serving.map(|method| self.versions_from(&method.source, address)).collect()
            }
            None => {
                let local: Vec<_> =
                    self.config.implied_mirrors.iter().flat_map(|dir| versions_in_directory(dir, address)).collect();
                vec![if local.is_empty() { self.versions_from(&Source::Direct, address) } else { Ok(local) }]
            }
        };
        let mut versions = Versions::default();
        for answer in results {
            match answer {
                Ok(found) => versions.found.extend(found),
                Err(failure) => versions.failures.push(failure),
            }
        }
        // A mirror need not have every provider.
        versions.failures.retain(|failure| versions.found.is_empty() || !matches!(failure, Failure::NotFound(_)));
        versions
    }

    fn versions_from(&self, source: &Source, address: &str) -> Result<Vec<Version>, Failure> {
        let (host, name) = address.split_once('/').unwrap_or_default();
        Ok(match source {
            Source::Directory(dir) => versions_in_directory(dir, address),
            Source::Network(base) => {
                let url = Url::parse(&format!("{}/{address}/index.json", base.trim_end_matches('/')));
                let (index, _) = self.http.get(&url.map_err(|_| unusable("a network mirror", "has no valid URL"))?)?;
                index["versions"].as_object().into_iter().flatten().filter_map(|(text, _)| version(text)).collect()
            }
            Source::Direct => {
                let answer = self.get_from_service(host, "providers.v1", &format!("{name}/versions"))?;
                let entries = answer["versions"].as_array().into_iter().flatten();
                entries.filter_map(|entry| version(entry["version"].as_str()?)).collect()
            }
        })
    }

    /// Gets `path` from one of a host's services.
    fn get_from_service(&self, host: &str, service: &str, path: &str) -> Result<Value, Failure> {
        self.unconfigured.clone().map_or(Ok(()), Err)?;
        let discover = || {
            let url = Url::parse(&format!("https://{host}/.well-known/terraform.json"));
            let url = url.map_err(|_| unusable(host, "is not a host name"))?;
            match self.config.services.get(host) {
                Some(services) => Ok((services.clone(), url)),
                None => self.http.get(&url),
            }
        };
        let mut discovered = self.discovered.lock().unwrap_or_else(PoisonError::into_inner);
        let (services, base) = discovered.entry(host.to_owned()).or_insert_with(discover).clone()?;
        drop(discovered);
        let prefix = services[service].as_str().map(|prefix| prefix.trim_end_matches('/'));
        let url = prefix.and_then(|prefix| base.join(&format!("{prefix}/{path}")).ok());
        let url = url.filter(|url| matches!(url.scheme(), "https" | "http"));
        Ok(self.http.get(&url.ok_or_else(|| unusable(host, &format!("does not offer {service}")))?)?.0)
    }
}

fn unusable(host: &str, what: &str) -> Failure {
    Failure::Unusable { host: host.to_owned(), what: what.to_owned() }
}

fn version(text: &str) -> Option<Version> {
    text.trim_start_matches('v').parse().ok()
}

/// A filesystem mirror holds `VERSION/` or `terraform-provider-TYPE_VERSION_OS_ARCH.zip`.
fn versions_in_directory(mirror: &Path, address: &str) -> Vec<Version> {
    let names = std::fs::read_dir(mirror.join(address)).into_iter().flatten().flatten();
    let version_of =
        |name: String| version(name.strip_suffix(".zip").map_or(Some(name.as_str()), |stem| stem.rsplit('_').nth(2))?);
    names.filter_map(|entry| version_of(entry.file_name().into_string().ok()?)).collect()
}
