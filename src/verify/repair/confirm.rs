//! Checks the proposed repairs against the plans that were made with them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::{Location, Repairer, import_without_target};
use crate::model::AttributePath;
use crate::terraform::Diagnostic;
use crate::verify::round_result::RoundResult;

impl Repairer<'_> {
    /// Whether `results` confirm every proposed repair. Those that they do not confirm are dropped.
    pub fn confirm(&mut self, before: &[Arc<RoundResult>], results: &[Arc<RoundResult>]) -> bool {
        let unconfirmed: Vec<Location> =
            self.current.code.keys().filter(|s| !self.confirmed.code.contains_key(s)).cloned().collect();
        let mut wrong: BTreeSet<&Location> = BTreeSet::new();
        let mut wrong_imports = Vec::new();
        for (target, (before, now)) in before.iter().zip(results).enumerate() {
            let mut remaining: HashMap<_, HashSet<AttributePath>> = HashMap::new();
            for open in now.repair_candidates.iter().filter_map(|candidate| Location::of(now, candidate)) {
                remaining.entry((open.module, open.block)).or_default().insert(open.path);
            }
            let persists = |location: &&Location| {
                let mut paths = remaining.get(&(location.module, location.block.clone())).into_iter().flatten();
                paths.any(|path| location.covers(path))
            };
            wrong.extend(unconfirmed.iter().filter(persists));

            let is_new = |error: &&Diagnostic| {
                !before.errors.iter().any(|old| (&old.summary, &old.detail) == (&error.summary, &error.detail))
            };
            let used: HashSet<_> = now.recorded.modules.values().collect();
            let own: Vec<_> = unconfirmed.iter().filter(|location| used.contains(&location.module)).collect();
            for error in now.errors.iter().filter(is_new).filter(|error| import_without_target(error).is_none()) {
                let text =
                    format!("{} {} {}", error.summary, error.detail, error.address.as_deref().unwrap_or_default());
                let forced = self.current.imports.iter().filter(|(key, wanted)| **wanted && key.0 == target);
                let forced: Vec<_> =
                    forced.map(|(key, _)| key.clone()).filter(|key| text.contains(key.1.block().as_str())).collect();
                let named = |location: &&&Location| location.path.last().is_some_and(|name| text.contains(name));
                let in_block = |location: &&&Location| text.contains(location.block.as_str());
                // A new error is blamed on the repairs that it names most exactly.
                let suspects: [Vec<_>; 4] = [
                    own.iter().filter(in_block).filter(named).collect(),
                    own.iter().filter(in_block).collect(),
                    own.iter().filter(named).collect(),
                    // An earlier failure may have hidden this one.
                    own.iter().filter(|_| before.errors.is_empty()).collect(),
                ];
                if forced.is_empty() {
                    wrong.extend(suspects.into_iter().find(|locations| !locations.is_empty()).into_iter().flatten());
                }
                wrong_imports.extend(forced);
            }
            if now.changes.is_none() && now.errors.is_empty() && before.changes.is_some() {
                wrong.extend(own);
            }
        }
        let is_confirmed = !self.drop_wrong_at_calls(before, results) && wrong.is_empty() && wrong_imports.is_empty();
        for location in wrong {
            self.current.code.remove(location);
            *self.failures.entry(location.clone()).or_default() += 1;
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
