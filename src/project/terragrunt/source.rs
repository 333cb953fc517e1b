//! Reads the `source` of a unit, or of a stack's block.

use std::path::{Path, PathBuf};

use crate::base::paths::resolved;

/// Terragrunt takes these for addresses although they have no scheme.
const KNOWN_HOSTS: &[&str] = &["github.com", "gitlab.com", "bitbucket.org", ".amazonaws.com", "www.googleapis.com"];

#[derive(Debug, PartialEq, Eq)]
pub struct LocalSource {
    /// What stands before `//`.
    pub copied: PathBuf,
    pub dir: PathBuf,
    /// Whether it names a commit of the repository at `copied`, and not the files on the disk.
    pub is_commit: bool,
}

/// `None` if the source is to be downloaded.
pub fn local(source: &str, dir: &Path) -> Option<LocalSource> {
    let (in_git, address) = source.strip_prefix("git::").map_or((false, source), |rest| (true, rest));
    let address = address.trim_start_matches("file::").trim_start_matches("file://").split('?').next()?;
    let first = address.split('/').next()?;
    let is_drive = first.len() == 2 && first.ends_with(':');
    if (first.contains([':', '@']) && !is_drive) || KNOWN_HOSTS.iter().any(|host| first.ends_with(host)) {
        return None;
    }
    let (package, below) = address.split_once("//").unwrap_or((address, ""));
    let copied = resolved(dir, package);
    Some(LocalSource { dir: resolved(&copied, below.trim_start_matches('/')), copied, is_commit: in_git })
}

/// The directory within the package that a remote source names.
pub fn subdirectory(source: &str) -> Option<&str> {
    let address = source.split('?').next()?;
    let path = address.split_once("://").map_or(address, |(_, path)| path);
    Some(path.split_once("//")?.1.trim_matches('/')).filter(|below| !matches!(*below, "" | "."))
}

/// The `source` and `version` with which Terraform would call what a remote source names.
pub fn as_call(source: &str) -> (String, Option<String>) {
    let Some(rest) = source.strip_prefix("tfr://") else { return (source.to_owned(), None) };
    let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
    let version = query.split('&').find_map(|pair| pair.strip_prefix("version="));
    (address.trim_end_matches("//.").trim_matches('/').to_owned(), version.map(str::to_owned))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_paths_from_addresses() {
        let dir = |source| local(source, Path::new("/repo/live/app")).map(|found| found.dir);
        for source in
            ["../../modules//app", "../..//modules/app/", "/repo/modules/app//.", "git::../..//modules/app?ref=1"]
        {
            assert_eq!(dir(source), Some("/repo/modules/app".into()), "{source}");
        }
        assert_eq!(dir("code"), Some("/repo/live/app/code".into()));
        for source in
            ["tfr:///a/b/c?version=1", "git@host:a/b.git", "github.com/a/b//c", "git::https://host/a", "s3::x"]
        {
            assert_eq!(dir(source), None, "{source}");
        }
    }

    #[test]
    fn a_registry_source_becomes_a_call() {
        assert_eq!(as_call("tfr:///a/b/c//modules/d?version=1.2.3"), ("a/b/c//modules/d".into(), Some("1.2.3".into())));
        assert_eq!(as_call("tfr://host.test/a/b/c//.?version=1"), ("host.test/a/b/c".into(), Some("1".into())));
    }
}
