//! Makes the old code select the old providers, so that its plan can serve as the baseline.

use std::collections::BTreeSet;
use std::path::PathBuf;

use semver::Version;
use serde_json::json;

use super::own_modules;
use crate::hcl::Document;
use crate::model::Constraint;
use crate::project::lockfile::{LOCK_FILE, LockFile};
use crate::project::{ModuleId, Overlay, Project};

/// One provider's change of version in one root.
#[derive(Clone, Debug)]
pub struct VersionChange {
    /// The provider's addresses, as a pack lists them.
    pub addresses: Vec<String>,
    pub from: Version,
    pub to: Version,
}

const PIN_MODULE: &str = "tfhop-baseline";

/// The old code, made to select the old providers.
///
/// Without a lock file `init` would take the newest version allowed, and a bot may already have raised the constraints
/// and the lock file. A baseline on the new provider would have the upgrade's differences too, and hide them all.
pub fn on_old_providers(
    project: &Project,
    root: ModuleId,
    old: &Overlay,
    hops: &[VersionChange],
) -> std::io::Result<Overlay> {
    let dir = &project.modules[root].dir;
    let mut code = old.clone();

    let locked = old.read(&dir.join(LOCK_FILE))?.and_then(|bytes| LockFile::parse(&bytes).ok()).unwrap_or_default();
    let mut dropped = Vec::new();
    let mut pins = serde_json::Map::new();
    for hop in hops.iter().filter(|hop| hop.from < hop.to) {
        let required = project.below(root).into_iter().flat_map(|id| &project.modules[id].providers);
        let required = required.filter(|needed| needed.is_any_of(&hop.addresses));
        let sources: BTreeSet<_> = required.map(|needed| (&needed.host, &needed.source)).collect();
        let is_old = |version: &Version| version.major == hop.from.major && *version < hop.to;
        let entries: Vec<_> = locked.entries().filter(|entry| entry.is_any_of(&hop.addresses)).collect();
        let kept = entries.first().map(|entry| &entry.version).filter(|_| entries.iter().all(|e| is_old(&e.version)));
        if kept.is_none() {
            dropped.extend(entries.iter().map(|entry| entry.address.clone()));
            let version = match hop.to.major > hop.from.major {
                true => format!(">= {}, < {}.0.0", hop.from, hop.from.major + 1),
                false => hop.from.to_string(),
            };
            for (host, source) in sources {
                let source = host.as_ref().map_or_else(|| source.clone(), |host| format!("{host}/{source}"));
                pins.insert(format!("p{}", pins.len()), json!({ "source": source, "version": version }));
            }
        }
        for module in own_modules(project, root) {
            let names = module.providers.iter().filter(|needed| needed.is_any_of(&hop.addresses));
            let names: Vec<_> = names.map(|needed| needed.local_name.as_str()).collect();
            for (path, bytes) in code.module_files(&module.dir)? {
                let relaxed = relax(&bytes, &names, kept.unwrap_or(&hop.from));
                code.0.extend(relaxed.map(|text| (path, Some(text.into_bytes().into()))));
            }
        }
    }
    let mut put = |path: PathBuf, text: String| code.0.insert(path, Some(text.into_bytes().into()));
    if !dropped.is_empty() {
        let mut lock = LockFile::default();
        locked.entries().filter(|entry| !dropped.contains(&entry.address)).for_each(|entry| lock.set(entry.clone()));
        put(dir.join(LOCK_FILE), lock.text().to_owned());
    }
    // A module of its own adds a constraint; an override would replace the user's.
    if !pins.is_empty() {
        let call = json!({ "module": { PIN_MODULE: { "source": format!("./.{PIN_MODULE}") } } });
        put(dir.join(format!("{PIN_MODULE}.tf.json")), call.to_string());
        let required = json!({ "terraform": { "required_providers": pins } });
        put(dir.join(format!(".{PIN_MODULE}")).join("main.tf.json"), required.to_string());
    }
    Ok(code)
}

/// Lifts the constraints on these providers that exclude `version`. `None` if there are none.
fn relax(bytes: &[u8], names: &[&str], version: &Version) -> Option<String> {
    let document = Document::parse(bytes).ok()?;
    let required = document.body.blocks("terraform").flat_map(|block| block.body.blocks("required_providers"));
    let required = required.flat_map(|block| &block.body.items).filter(|item| names.contains(&item.name()));
    let legacy = document.body.blocks("provider").filter(|block| names.contains(&block.label(0)));
    let mut text = document.source().to_owned();
    let mut items: Vec<_> = required.chain(legacy.filter_map(|block| block.body.get("version"))).collect();
    items.sort_by_key(|item| std::cmp::Reverse(item.id));
    for item in items {
        let Some((value, start)) = item.value().zip(item.id.offset()) else { continue };
        let constraint = value.entry("version").unwrap_or(value);
        let parsed = constraint.as_string().and_then(|text| Constraint::parse(&text).ok());
        if parsed.is_some_and(|parsed| !parsed.allows(version)) {
            let rest = text.split_off(start);
            text += &rest.replacen(constraint.text(), "\">= 0.0.0\"", 1);
        }
    }
    (text != document.source()).then_some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lifts_only_what_a_bot_raised() {
        let code = |ours| {
            format!(
                "terraform {{\n  required_providers {{\n    b = \"~> 3.0\"\n    a = {{ version = \"{ours}\" }}\n  }}\n}}\n"
            )
        };
        let relaxed = |major| relax(code("~> 3.0").as_bytes(), &["a"], &Version::new(major, 1, 0));
        assert_eq!(relaxed(2), Some(code(">= 0.0.0")));
        assert_eq!(relaxed(3), None);
    }
}
