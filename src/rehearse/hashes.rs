//! The upgraded providers' lock entries, with hashes for the platforms that the team uses.

use std::collections::HashMap;
use std::path::Path;

use semver::Version;
use serde_json::json;

use super::{Target, VersionChange};
use crate::project::lockfile::{Entry, LockFile};
use crate::registry::Source;
use crate::terraform::{Error, Scratch, Session};

/// The hashes of each provider version, fetched once however many roots need them.
#[derive(Default)]
pub struct Hashes(HashMap<(String, Version), Option<Vec<String>>>);

impl Hashes {
    /// The upgraded providers' entries in `lock`, which the rehearsal's `init` left, with the hashes of `platforms`
    /// added. `notes` gets a note for hashes that could not be fetched or kept.
    pub fn entries(
        &mut self,
        target: &Target,
        lock: &LockFile,
        hops: &[VersionChange],
        platforms: &[String],
        notes: &mut Vec<String>,
    ) -> Result<Vec<Entry>, Error> {
        let old_lock = LockFile::read(&target.dir).unwrap_or_default();
        let upgraded = lock.entries().filter(|entry| hops.iter().any(|hop| entry.is_any_of(&hop.addresses)));
        let mut entries: Vec<Entry> = upgraded.cloned().collect();
        for entry in &mut entries {
            let (name, address) = (target.terraform.name(), entry.address.clone());
            let old = old_lock.get(&address);
            let lacks_archives = |entry: &Entry| old.is_some_and(has_archives) && !has_archives(entry);
            // A copy from a plugin cache comes without the registry's hashes.
            let own = std::slice::from_ref(&target.terraform.platform);
            let wanted = if platforms.is_empty() && lacks_archives(entry) { own } else { platforms };
            let key = (address.clone(), entry.version.clone());
            if !wanted.is_empty() && !self.0.contains_key(&key) {
                self.0.insert(key.clone(), fetch_hashes(target, entry, wanted)?);
            }
            let fetched = self.0.get(&key).and_then(Option::as_ref);
            entry.hashes.extend(fetched.into_iter().flatten().cloned());
            entry.hashes.sort();
            entry.hashes.dedup();
            if !platforms.is_empty() && fetched.is_none() {
                notes.push(format!(
                    "Could not get the hashes of {address} {} for {}. Where those packages can be reached, run \
                     `{name} providers lock -platform={} {address}`.",
                    entry.version,
                    platforms.join(", "),
                    platforms.join(" -platform=")
                ));
            } else if platforms.is_empty()
                && (lacks_archives(entry) || old.map_or(0, count_platforms) > count_platforms(entry))
            {
                notes.push(format!(
                    "The lock entry of {address} had hashes for other platforms, which could not be kept: hashes do \
                     not say what they are for. Give --platform for each, or run \
                     `{name} providers lock -platform=OS_ARCH {address}`."
                ));
            }
        }
        Ok(entries)
    }
}

fn count_platforms(entry: &Entry) -> usize {
    entry.hashes.iter().filter(|hash| hash.starts_with("h1:")).count()
}

fn has_archives(entry: &Entry) -> bool {
    entry.hashes.iter().any(|hash| hash.starts_with("zh:"))
}

/// Fetches a provider's hashes for `platforms`. `providers lock` ignores the CLI configuration, so each of its sources
/// is tried in turn.
pub fn fetch_hashes(target: &Target, entry: &Entry, platforms: &[String]) -> Result<Option<Vec<String>>, Error> {
    let configuration = target.cli_config();
    let from_directory = |dir: &Path| Some(format!("-fs-mirror={}", dir.display()));
    let sources: Vec<Option<String>> = match &configuration.methods {
        Some(methods) => (methods.iter().filter(|method| method.serves(&entry.address)))
            .map(|method| match &method.source {
                Source::Direct => None,
                Source::Directory(dir) => from_directory(dir),
                Source::Network(url) => Some(format!("-net-mirror={url}")),
            })
            .collect(),
        None => {
            let holding = configuration.implied_mirrors.iter().filter(|dir| dir.join(&entry.address).is_dir());
            holding.map(|dir| from_directory(dir)).chain([None]).collect()
        }
    };

    let scratch = Scratch::new()?;
    let required = json!({ "p": { "source": entry.address, "version": entry.version } });
    scratch.write("main.tf.json", json!({ "terraform": { "required_providers": required } }).to_string())?;
    let mut session = Session::new(&target.terraform, &target.options, &target.label, scratch.path());
    session.cwd.clone_from(&target.dir);
    for source in sources {
        let arguments: Vec<_> = platforms.iter().map(|name| format!("-platform={name}")).chain(source).collect();
        match session.run("providers lock", &arguments) {
            Ok(_) => {
                let lock = LockFile::read(scratch.path()).unwrap_or_default();
                return Ok(lock.get(&entry.address).map(|found| found.hashes.clone()));
            }
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(_) => {}
        }
    }
    Ok(None)
}
