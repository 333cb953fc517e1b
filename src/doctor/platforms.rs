//! A lock file that lacks the hashes of a platform.

use super::context::{CheckContext, Options};
use crate::base::error::Result;
use crate::model::{Finding, Kind};
use crate::project::lockfile::Entry;
use crate::rehearse::fetch_hashes;

/// A hash does not say which platform it is for, so each platform's is fetched and looked for.
pub fn check(context: &CheckContext, Options { platforms, .. }: &Options) -> Result<Vec<Finding>> {
    let (lock, mut findings) = (context.lock(), Vec::new());
    let own = &context.target.terraform.platform;
    for entry in lock.entries() {
        let Entry { address, version, hashes, .. } = entry;
        let mut report = |kind, message| {
            findings.push(context.finding("platforms", kind, context.at_lock_entry(&lock, address), message));
        };
        // A registry's `zh:` hashes cover all of its platforms.
        let asks_own = !hashes.iter().any(|hash| hash.starts_with("zh:")) && !platforms.contains(own);
        let wanted: Vec<_> = platforms.iter().chain(asks_own.then_some(own)).map(String::as_str).collect();
        let fix = |names: &[&str]| {
            context.command(&format!("providers lock -platform={} {address}", names.join(" -platform=")))
        };
        if hashes.is_empty() {
            let command = if platforms.is_empty() { context.command("init") } else { fix(&wanted) };
            report(Kind::Review, format!("The entry for {address} has no hashes yet. Run {command} and commit it."));
            continue;
        }
        let (mut lacking, mut unknown) = (Vec::new(), Vec::new());
        for platform in wanted {
            match fetch_hashes(context.target, entry, &[platform.to_owned()])? {
                Some(found) if found.iter().any(|hash| hash.starts_with("h1:") && hashes.contains(hash)) => {}
                Some(_) => lacking.push(platform),
                None => unknown.extend(platforms.iter().any(|asked| asked == platform).then_some(platform)),
            }
        }
        if !lacking.is_empty() {
            let message = format!(
                "The lock file has no hash of {address} {version} for {}, where `init` then refuses the package or \
                 changes the file. Run {}; with a mirror, add `-fs-mirror=DIR` or `-net-mirror=URL`.",
                lacking.join(", "),
                fix(&lacking)
            );
            report(Kind::Manual, message);
        }
        if !unknown.is_empty() {
            let message = format!(
                "No package of {address} {version} for {} could be had, so the lock file may lack its hash. Where one \
                 can be reached, run {}.",
                unknown.join(", "),
                fix(&unknown)
            );
            report(Kind::Manual, message);
        }
    }
    Ok(findings)
}
