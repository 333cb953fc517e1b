//! Makes the old code select the old providers, so that its plan can serve as the baseline.

use std::collections::BTreeSet;
use std::path::PathBuf;

use semver::Version;

use super::own_modules;
use crate::base::text::decode_lossy;
use crate::hcl::{Document, Expr, Item, quote};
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

const ANY_VERSION: &str = "\">= 0.0.0\"";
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
    let mut pins = Vec::new();
    for hop in hops.iter().filter(|hop| hop.from < hop.to) {
        let required = project.below(root).into_iter().flat_map(|id| project.modules[id].required(&hop.addresses));
        let sources: BTreeSet<_> = required.map(|needed| (&needed.host, &needed.source)).collect();
        // The old code may be from before several hops, of which the record names only the last.
        let is_old = |version: &Version| version.major <= hop.from.major && *version < hop.to;
        let from = &earlier_start(project, root, old, hop)?.unwrap_or_else(|| hop.from.clone());
        let entries: Vec<_> = locked.entries().filter(|entry| entry.is_any_of(&hop.addresses)).collect();
        let kept = entries.first().map(|entry| &entry.version).filter(|_| entries.iter().all(|e| is_old(&e.version)));
        if kept.is_none() {
            dropped.extend(entries.iter().map(|entry| entry.address.clone()));
            let version = match hop.to.major > from.major {
                true => format!(">= {from}, < {}.0.0", from.major + 1),
                false => from.to_string(),
            };
            for (host, source) in sources {
                let source = host.as_ref().map_or_else(|| source.clone(), |host| format!("{host}/{source}"));
                pins.push(format!(
                    "p{} = {{ source = {}, version = {} }}\n",
                    pins.len(),
                    quote(&source),
                    quote(&version)
                ));
            }
        }
        for module in own_modules(project, root) {
            let names = module.local_names(&hop.addresses);
            for (path, bytes) in code.module_files(&module.dir)? {
                let relaxed = relax(&bytes, &names, kept.unwrap_or(from));
                code.0.extend(relaxed.map(|text| (path, Some(text.into_bytes().into()))));
            }
            // Terragrunt generates code from files that lie elsewhere, and need not be Terraform's.
            for declared in module.required(&hop.addresses).flat_map(|required| &required.constraints) {
                let path = module.files[declared.file].disk_path();
                let forbids = declared.constraint().is_some_and(|one| !one.allows(kept.unwrap_or(from)));
                if forbids
                    && !module.units.is_empty()
                    && let Some(bytes) = code.read(path)?
                {
                    let text = decode_lossy(&bytes).replace(&quote(&declared.text), ANY_VERSION);
                    code.0.insert(path.to_owned(), Some(text.into_bytes().into()));
                }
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
        put(
            dir.join(format!("{PIN_MODULE}.tf")),
            format!("module \"{PIN_MODULE}\" {{ source = \"./.{PIN_MODULE}\" }}\n"),
        );
        let required = format!("terraform {{\nrequired_providers {{\n{}}}\n}}\n", pins.concat());
        put(dir.join(format!(".{PIN_MODULE}")).join("main.tf"), required);
    }
    Ok(code)
}

/// The lowest version that the old code allows, if its constraints end before the hop's starting major.
fn earlier_start(
    project: &Project,
    root: ModuleId,
    old: &Overlay,
    hop: &VersionChange,
) -> std::io::Result<Option<Version>> {
    let mut all = Constraint::default();
    for module in own_modules(project, root) {
        for document in old.module_files(&module.dir)?.iter().filter_map(|(_, bytes)| Document::parse(bytes).ok()) {
            let own = constraints(&document, &module.local_names(&hop.addresses));
            all = own.into_iter().fold(all, |all, (.., parsed)| all.and(parsed));
        }
    }
    let last = all.last_major().filter(|&last| last < hop.from.major);
    Ok(last.map(|last| Version::new(last, 0, 0).max(all.floor().unwrap_or(Version::new(0, 0, 0)))))
}

/// The constraints on these providers, each with its argument and its expression.
fn constraints<'a>(document: &'a Document, names: &[&str]) -> Vec<(&'a Item, &'a Expr, Constraint)> {
    let required = document.body.blocks("terraform").flat_map(|block| block.body.blocks("required_providers"));
    let required = required.flat_map(|block| &block.body.items).filter(|item| names.contains(&item.name()));
    let legacy = document.body.blocks("provider").filter(|block| names.contains(&block.label(0)));
    let read = |item: &'a Item| {
        let constraint = item.value().map(|value| value.entry("version").unwrap_or(value))?;
        Some((item, constraint, Constraint::parse(&constraint.as_string()?).ok()?))
    };
    required.chain(legacy.filter_map(|block| block.body.get("version"))).filter_map(read).collect()
}

/// Lifts the constraints on these providers that exclude `version`. `None` if there are none.
fn relax(bytes: &[u8], names: &[&str], version: &Version) -> Option<String> {
    let document = Document::parse(bytes).ok()?;
    let mut text = document.source().to_owned();
    let mut found = constraints(&document, names);
    found.sort_by_key(|(item, ..)| std::cmp::Reverse(item.id));
    for (item, constraint, _) in found.into_iter().filter(|(.., parsed)| !parsed.allows(version)) {
        let Some(start) = item.id.offset() else { continue };
        let rest = text.split_off(start);
        text += &rest.replacen(constraint.text(), ANY_VERSION, 1);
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
