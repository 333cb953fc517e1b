//! Holds the lessons on trial against the plans that were made with them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::{Repair, Site, import_without_target};
use crate::model::AttributePath;
use crate::terraform::Diagnostic;
use crate::verify::verifier::RoundResult;

impl Repair<'_> {
    /// Whether `heard` bears out every lesson on trial. Those that it does not are dropped.
    pub fn confirm(&mut self, before: &[Arc<RoundResult>], heard: &[Arc<RoundResult>]) -> bool {
        let on_trial: Vec<Site> =
            self.current.code.keys().filter(|s| !self.confirmed.code.contains_key(s)).cloned().collect();
        let mut wrong: BTreeSet<&Site> = BTreeSet::new();
        let mut wrong_imports = Vec::new();
        for (target, (before, now)) in before.iter().zip(heard).enumerate() {
            let mut open: HashMap<_, HashSet<&AttributePath>> = HashMap::new();
            for (repair_candidate, delta) in now
                .repair_candidates
                .iter()
                .filter_map(|repair_candidate| Some((repair_candidate, repair_candidate.delta.as_ref()?)))
            {
                open.entry((now.recorded.module_of(&repair_candidate.address), repair_candidate.address.block()))
                    .or_default()
                    .insert(&delta.path);
            }
            let persists = |site: &&Site| {
                open.get(&(Some(site.module), site.block.clone())).into_iter().flatten().any(|path| site.covers(path))
            };
            wrong.extend(on_trial.iter().filter(persists));

            let is_new = |error: &&Diagnostic| {
                !before.errors.iter().any(|old| (&old.summary, &old.detail) == (&error.summary, &error.detail))
            };
            let own: Vec<_> =
                on_trial.iter().filter(|site| now.recorded.modules.values().any(|&id| id == site.module)).collect();
            for error in now.errors.iter().filter(is_new).filter(|error| import_without_target(error).is_none()) {
                let text =
                    format!("{} {} {}", error.summary, error.detail, error.address.as_deref().unwrap_or_default());
                let forced = self.current.imports.iter().filter(|(key, wanted)| **wanted && key.0 == target);
                let forced: Vec<_> =
                    forced.map(|(key, _)| key.clone()).filter(|key| text.contains(key.1.block().as_str())).collect();
                let named = |site: &&&Site| site.path.last().is_some_and(|name| text.contains(name));
                let in_block = |site: &&&Site| text.contains(site.block.as_str());
                let suspects: [Vec<_>; 4] = [
                    own.iter().filter(in_block).filter(named).collect(),
                    own.iter().filter(in_block).collect(),
                    own.iter().filter(named).collect(),
                    // An earlier failure may have hidden this one.
                    own.iter().filter(|_| before.errors.is_empty()).collect(),
                ];
                if forced.is_empty() {
                    wrong.extend(suspects.into_iter().find(|sites| !sites.is_empty()).into_iter().flatten());
                }
                wrong_imports.extend(forced);
            }
            if now.changes.is_none() && now.errors.is_empty() && before.changes.is_some() {
                wrong.extend(own);
            }
        }
        let is_confirmed = wrong.is_empty() && wrong_imports.is_empty();
        for site in wrong {
            self.current.code.remove(site);
            *self.failures.entry(site.clone()).or_default() += 1;
        }
        for key in wrong_imports {
            self.current.imports.remove(&key);
            self.failed_imports.insert(key);
        }
        if is_confirmed {
            self.confirmed = self.current.clone();
        }
        is_confirmed
    }
}
