//! The `source` of a module that is downloaded: which package it names, which part of it, and which revision.

use std::ops::Range;

use super::provider_address::short;

/// The hosts whose addresses Terraform takes for git repositories without being told.
const GIT_HOSTS: [&str; 2] = ["github.com", "bitbucket.org"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum SourceKind {
    Registry,
    Git,
    /// An archive or a bucket, which has no releases to choose from.
    Other,
}

/// It does not implement `Debug`, because a URL may hold a token.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct ModuleSource {
    pub kind: SourceKind,
    /// What all spellings of the package have in common, in lower case and without credentials: `namespace/name/system`
    /// on a public registry, and else `host/path`.
    pub package: String,
    /// Empty for the top of the package.
    pub subdirectory: String,
    /// A git source's `ref`, or the `version` of Terragrunt's `tfr://`.
    pub reference: Option<String>,
    /// As written, and possibly with credentials: a registry address, or a URL that git understands.
    pub location: String,
}

/// Where the parts of a source are in its text.
struct Parts {
    package: Range<usize>,
    /// With the slashes before it.
    subdirectory: Range<usize>,
    /// The value of `ref` or `version`.
    reference: Option<Range<usize>>,
}

impl Parts {
    fn of(text: &str) -> Self {
        let end = text.find('?').unwrap_or(text.len());
        let after_scheme = text[..end].find("://").map_or(0, |at| at + 3);
        let explicit = text[after_scheme..end].find("//").map(|at| after_scheme + at);
        // `github.com/OWNER/NAME/DIR` needs no second slash.
        let implied = || text[..end].match_indices('/').nth(2).map(|(at, _)| at);
        let split = explicit.or_else(|| text.starts_with("github.com/").then(implied)?).unwrap_or(end);
        let key = if text.starts_with("tfr:") { "version=" } else { "ref=" };
        let starts = text.match_indices(['?', '&']).map(|(at, _)| at + 1).filter(|&at| at > end);
        let start = starts.filter(|&at| text[at..].starts_with(key)).map(|at| at + key.len()).next();
        let reference = start.map(|start| start..text[start..].find('&').map_or(text.len(), |length| start + length));
        Self { package: 0..split, subdirectory: split..end, reference }
    }
}

impl ModuleSource {
    /// `None` for a local path.
    pub fn parse(text: &str) -> Option<Self> {
        if text.is_empty() || text.starts_with(['.', '/']) {
            return None;
        }
        let parts = Parts::of(text);
        let written = &text[parts.package];
        let (kind, location) = match (written.strip_prefix("tfr://"), written.strip_prefix("git::")) {
            (Some(address), _) => (SourceKind::Registry, address.trim_start_matches('/').to_owned()),
            (_, forced) if is_on_git_host(forced.unwrap_or(written)) => {
                (SourceKind::Git, format!("https://{}", forced.unwrap_or(written)))
            }
            (_, Some(url)) => (SourceKind::Git, url.to_owned()),
            _ if written.starts_with("git@") => (SourceKind::Git, written.to_owned()),
            _ if is_registry_address(written) => (SourceKind::Registry, written.to_owned()),
            _ => (SourceKind::Other, written.to_owned()),
        };
        let package = match kind {
            SourceKind::Registry => short(&location.to_lowercase()).to_owned(),
            SourceKind::Git | SourceKind::Other => host_and_path(&location.to_lowercase()),
        };
        let subdirectory = text[parts.subdirectory].split('/').filter(|name| !matches!(*name, "" | "."));
        let reference = parts.reference.map(|range| text[range].replace("%2F", "/").replace("%2f", "/"));
        Some(Self { kind, package, subdirectory: Vec::from_iter(subdirectory).join("/"), reference, location })
    }

    /// For a registry source, its host and `namespace/name/system` as written.
    pub fn on_registry<'a>(&'a self, default_host: &'a str) -> (String, &'a str) {
        match self.location.split_once('/').filter(|_| self.location.matches('/').count() == 3) {
            Some((host, address)) => (host.to_lowercase(), address),
            None => (default_host.to_owned(), &self.location),
        }
    }

    /// The address under which a public registry publishes this GitHub repository, going by its name.
    pub fn published_as(&self) -> Option<String> {
        let (namespace, repository) = self.package.strip_prefix("github.com/")?.split_once('/')?;
        let (system, name) = repository.strip_prefix("terraform-")?.split_once('-')?;
        Some(format!("{namespace}/{name}/{system}"))
    }

    /// Whether the two have the same releases, also where one names a registry and the other the repository behind it.
    pub fn is_same_package(&self, other: &Self) -> bool {
        let name = |source: &Self| source.published_as().unwrap_or_else(|| source.package.clone());
        name(self) == name(other)
    }
}

/// The source with another `ref`, or for `tfr://` another `version`. The rest keeps its spelling.
pub fn with_reference(text: &str, reference: &str) -> String {
    let key = if text.starts_with("tfr:") { "version" } else { "ref" };
    match Parts::of(text).reference {
        Some(old) => [&text[..old.start], reference, &text[old.end..]].concat(),
        None => format!("{text}{}{key}={reference}", if text.contains('?') { '&' } else { '?' }),
    }
}

/// The source with another subdirectory, which is empty for the top of the package.
pub fn with_subdirectory(text: &str, subdirectory: &str) -> String {
    let old = Parts::of(text).subdirectory;
    let slashes = if subdirectory.is_empty() { "" } else { "//" };
    [&text[..old.start], slashes, subdirectory, &text[old.end..]].concat()
}

fn is_on_git_host(address: &str) -> bool {
    address.split_once('/').is_some_and(|(host, _)| GIT_HOSTS.contains(&host))
}

fn is_registry_address(text: &str) -> bool {
    let is_name =
        |name: &&str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-_".contains(&b));
    let is_host = |host: &str| host.contains('.') && !host.contains("::") && !host.contains('@');
    match &Vec::from_iter(text.split('/'))[..] {
        names @ [_, _, _] => names.iter().all(is_name),
        [host, names @ ..] => names.len() == 3 && is_host(host) && names.iter().all(is_name),
        [] => false,
    }
}

/// A URL without what differs between two ways to the same repository: scheme, user, port and `.git`.
fn host_and_path(url: &str) -> String {
    let url = url.split_once("::").map_or(url, |(_, rest)| rest);
    let (has_scheme, rest) = url.split_once("://").map_or((false, url), |(_, rest)| (true, rest));
    let host_end = rest.find('/').unwrap_or(rest.len());
    let rest = rest[..host_end].rfind('@').map_or(rest, |at| &rest[at + 1..]);
    let (host, path) = rest.split_once(if has_scheme { &['/'][..] } else { &[':', '/'][..] }).unwrap_or((rest, ""));
    let host = host.split(':').next().unwrap_or(host);
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> (SourceKind, String, String, Option<String>) {
        let source = ModuleSource::parse(text).unwrap();
        (source.kind, source.package, source.subdirectory, source.reference)
    }

    #[test]
    fn every_spelling_of_a_repository_names_one_package() {
        for text in [
            "github.com/Team/net//modules/a?ref=v1.2.0",
            "github.com/team/net/modules/a?ref=v1.2.0",
            "git@github.com:team/net.git//modules/a?ref=v1.2.0",
            "git::git@github.com:team/net.git//modules/a/?ref=v1.2.0",
            "git::ssh://git@github.com:2222/team/net.git//modules/a?depth=1&ref=v1.2.0",
            "git::https://me:made-up@github.com/team/net//./modules/a?ref=v1.2.0&depth=1",
        ] {
            let expected = (SourceKind::Git, "github.com/team/net".into(), "modules/a".into(), Some("v1.2.0".into()));
            assert_eq!(read(text), expected, "{text}");
        }
        assert_eq!(read("git::file:///srv/net.git//a").1, "/srv/net");
    }

    #[test]
    fn tells_registry_sources_from_the_others() {
        for text in ["A/b/c//m", "registry.opentofu.org/a/b/c//m", "tfr:///a/b/c//m?version=1.0.0"] {
            let (kind, package, subdirectory, _) = read(text);
            assert_eq!((kind, &*package, &*subdirectory), (SourceKind::Registry, "a/b/c", "m"), "{text}");
        }
        assert_eq!(read("X.io:8443/a/b/c").1, "x.io:8443/a/b/c");
        assert_eq!(read("tfr://x.io/a/b/c?version=1.0.0").3.as_deref(), Some("1.0.0"));
        for text in ["https://x.io/a/b.zip", "s3::https://x.io/a/b/c", "x.io/a/b"] {
            assert_eq!(read(text).0, SourceKind::Other, "{text}");
        }
        assert!(["./a/b", "../a/b/c", ""].map(ModuleSource::parse).iter().all(Option::is_none));
    }

    #[test]
    fn an_edit_keeps_the_rest_of_the_text() {
        for (old, new) in [
            ("git::https://x.io/n.git//a?depth=1&ref=v1&k=v", "git::https://x.io/n.git//a?depth=1&ref=2&k=v"),
            ("git@x.io:n.git?href=1", "git@x.io:n.git?href=1&ref=2"),
            ("github.com/t/n", "github.com/t/n?ref=2"),
            ("tfr:///a/b/c//m?version=1", "tfr:///a/b/c//m?version=2"),
        ] {
            assert_eq!(with_reference(old, "2"), new);
        }
        assert_eq!(with_subdirectory("a/b/c//m", ""), "a/b/c");
        assert_eq!(with_subdirectory("git::https://x.io/n.git?ref=1", "m"), "git::https://x.io/n.git//m?ref=1");
    }
}
