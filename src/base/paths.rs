//! Paths as reports and messages spell them, and the repository around a directory.

use std::path::{Component, Path, PathBuf};

/// `path` as seen from `base`, with `/` on every platform; `.` for `base` itself.
pub fn relative(base: &Path, path: &Path) -> String {
    let shared = base.components().zip(path.components()).take_while(|(a, b)| a == b).count();
    let up = base.components().skip(shared).map(|_| "..".into());
    let parts: Vec<_> = up.chain(path.components().skip(shared).map(|c| c.as_os_str().to_string_lossy())).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// The top of the git repository around `dir`, or `dir` itself if it is in none.
pub fn repository_root(dir: &Path) -> PathBuf {
    dir.ancestors().find(|ancestor| ancestor.join(".git").exists()).unwrap_or(dir).to_owned()
}

/// `path` as seen from above `directory`.
pub fn joined(directory: Option<&str>, path: &str) -> String {
    let mut parts = Vec::new();
    for part in directory.into_iter().chain([path]).flat_map(|path| path.split('/')) {
        match part {
            "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

/// Where a relative `path`, with either kind of slash, leads from `dir`. Links are not followed, and it need not exist.
pub fn resolved(dir: &Path, path: &str) -> PathBuf {
    let mut whole = dir.to_owned();
    for part in Path::new(&path.replace('\\', "/")).components() {
        match part {
            Component::ParentDir => _ = whole.pop(),
            Component::CurDir => {}
            other => whole.push(other),
        }
    }
    whole
}
