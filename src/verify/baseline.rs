//! The plan of the old code on the old provider: what would happen without the upgrade.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::PathBuf;

use serde_json::json;

use super::delta::{Delta, deltas};
use super::{Code, Hop, completeness};
use crate::config::constraint::Constraint;
use crate::config::lockfile::LockFile;
use crate::config::{ModuleId, Place, Project};
use crate::hcl::Document;
use crate::terraform::plan::{Action, ConfiguredModule};
use crate::terraform::{Address, LOCK_FILE, Mode, Plan, Secrets};

const PIN_MODULE: &str = "tfhop-baseline";

#[derive(Debug, Default)]
pub struct Baseline {
    /// By address and deposed key.
    pub instances: HashMap<(Address, Option<String>), Effect>,
    pub outputs: BTreeMap<String, Vec<Delta>>,
    /// What was changed outside Terraform since the last apply.
    pub drift: HashMap<Address, Vec<Delta>>,
    /// The top-level arguments and static blocks that the old code sets, by call names and block.
    pub arguments: HashMap<(Vec<String>, String), Vec<String>>,
    /// The top-level attributes of each type in the old version.
    pub attributes: HashMap<String, HashSet<String>>,
    pub secrets: Secrets,
    /// A provider that the old code already had at the target, as after a bot's bump. What that version changes is
    /// then in the baseline too.
    pub already_upgraded: Option<String>,
}

#[derive(Debug)]
pub struct Effect {
    pub action: Action,
    pub is_import_or_move: bool,
    pub deltas: Vec<Delta>,
}

impl Baseline {
    /// The error says why the plan cannot serve.
    pub fn of(plan: &Plan) -> Result<Self, String> {
        if let Some(gap) = completeness::gaps(plan).into_iter().next() {
            return Err(gap);
        }
        let mut baseline = Self::default();
        baseline.secrets.add_plan(plan);
        for resource in plan.resource_changes.iter().filter(|resource| resource.address.mode == Mode::Managed) {
            let Some(action) = resource.change.action() else { continue };
            if let Some(object) = resource.change.before.as_object() {
                let names = || object.keys().cloned().collect();
                baseline.attributes.entry(resource.address.type_name.clone()).or_insert_with(names);
            }
            let effect = Effect {
                action,
                is_import_or_move: resource.change.importing.is_some() || resource.previous_address.is_some(),
                deltas: if matches!(action, Action::Update | Action::Replace) {
                    deltas(&resource.change)
                } else {
                    vec![]
                },
            };
            baseline.instances.insert((resource.address.clone(), resource.deposed.clone()), effect);
        }
        for resource in &plan.resource_drift {
            // A first refresh fills in what the apply left null.
            let mut drift = deltas(&resource.change);
            drift.retain(|delta| !delta.before.is_null() && !delta.is_noise());
            baseline.drift.insert(resource.address.clone(), drift);
        }
        let changed = plan.output_changes.iter().filter(|(_, change)| change.action() != Some(Action::NoOp));
        baseline.outputs = changed.map(|(name, change)| (name.clone(), deltas(change))).collect();
        baseline.arguments = arguments(plan);
        Ok(baseline)
    }
}

pub fn arguments(plan: &Plan) -> HashMap<(Vec<String>, String), Vec<String>> {
    let mut found = HashMap::new();
    let mut waiting: Vec<(Vec<String>, &ConfiguredModule)> = vec![(Vec::new(), &plan.configuration.root_module)];
    while let Some((calls, module)) = waiting.pop() {
        for resource in &module.resources {
            found.insert((calls.clone(), resource.address.clone()), resource.expressions.keys().cloned().collect());
        }
        let below = module.module_calls.iter();
        waiting.extend(below.map(|(name, call)| ([&calls[..], std::slice::from_ref(name)].concat(), &call.module)));
    }
    found
}

/// The old code, made to select the old providers.
///
/// Without a lock file `init` would take the newest version allowed, and a bot may have raised the constraints and
/// the lock already. A baseline on the new provider would have the upgrade's differences too, and excuse them all.
pub fn on_old_providers(project: &Project, root: ModuleId, old: &Code, hops: &[Hop]) -> std::io::Result<Code> {
    let dir = &project.modules[root].dir;
    let mut code = old.clone();
    let tree = || project.tree(root).into_iter().map(|(_, id)| &project.modules[id]);
    let locked = old.read(&dir.join(LOCK_FILE))?.and_then(|bytes| LockFile::parse(&bytes).ok()).unwrap_or_default();
    let mut dropped = Vec::new();
    let mut pins = serde_json::Map::new();
    for hop in hops.iter().filter(|hop| hop.from < hop.to) {
        let used = tree().flat_map(|module| &module.providers).filter(|needed| needed.is_any_of(&hop.addresses));
        let sources: BTreeMap<_, _> = used.map(|needed| ((&needed.host, &needed.source), needed)).collect();
        let is_old = |version: &semver::Version| version.major == hop.from.major && *version < hop.to;
        let entries: Vec<_> = locked.entries().filter(|entry| entry.is_any_of(&hop.addresses)).collect();
        let kept = entries.first().map(|entry| &entry.version).filter(|_| entries.iter().all(|e| is_old(&e.version)));
        if kept.is_none() {
            dropped.extend(entries.iter().map(|entry| entry.address.clone()));
            let version = match hop.to.major > hop.from.major {
                true => format!(">= {}, < {}.0.0", hop.from, hop.from.major + 1),
                false => hop.from.to_string(),
            };
            for (host, source) in sources.keys() {
                let source = host.as_ref().map_or_else(|| (*source).clone(), |host| format!("{host}/{source}"));
                pins.insert(format!("p{}", pins.len()), json!({ "source": source, "version": version }));
            }
        }
        for module in tree().filter(|module| module.place != Place::Remote) {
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

/// Lifts the constraints on these providers that shut `version` out. `None` if there are none.
fn relax(bytes: &[u8], names: &[&str], version: &semver::Version) -> Option<String> {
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
        let relaxed = |major| relax(code("~> 3.0").as_bytes(), &["a"], &semver::Version::new(major, 1, 0));
        assert_eq!(relaxed(2), Some(code(">= 0.0.0")));
        assert_eq!(relaxed(3), None);
    }
}
