//! Reports what could not be worked out in Terragrunt's files, where it matters to the upgrade.

use std::collections::BTreeMap;

use crate::base::text::listed;
use crate::model::provider_address::type_of;
use crate::model::{Finding, Kind};
use crate::project::Project;
use crate::project::unit::{Concern, Doubt};
use crate::rules::{Hop, ModuleHop};

/// More places with one remark get a single finding.
const MOST_REPEATS: usize = 3;

pub fn findings(project: &Project, hops: &[Hop], module_hops: &[ModuleHop]) -> Vec<Finding> {
    let matters = |doubt: &&Doubt| {
        let mut taken = hops.iter().filter(|hop| doubt.module.is_none_or(|id| hop.modules.contains_key(&id)));
        let mut moved = module_hops.iter().flat_map(|hop| &hop.calls);
        let is_moved = moved.any(|call| doubt.module.is_none_or(|id| id == call.module));
        match &doubt.concern {
            Concern::Every => true,
            Concern::Taken => is_moved || taken.next().is_some(),
            Concern::Source(choices) => {
                let may_run = |hop: &ModuleHop| choices.as_ref().is_none_or(|text| names(text, hop));
                is_moved || taken.next().is_some() || module_hops.iter().any(may_run)
            }
            Concern::NotTaken => taken.next().is_none(),
            Concern::NamedIn(text) => {
                hops.iter().flat_map(|hop| &hop.provider.addresses).any(|address| text.contains(type_of(address)))
            }
        }
    };
    let mut by_message = BTreeMap::<_, Vec<_>>::new();
    for Doubt { finding, .. } in project.doubts.iter().filter(matters) {
        by_message.entry(&finding.message).or_default().push(finding.clone());
    }
    let summed_up = |mut same: Vec<Finding>| {
        same.sort_by(Finding::by_place);
        same.dedup();
        if same.len() > MOST_REPEATS && same[0].kind == Kind::Review {
            let others = Vec::from_iter(same.drain(1..).map(|other| format!("{}:{}", other.file, other.line)));
            same[0].message += &format!(" The same holds for {}.", listed(&others, MOST_REPEATS));
        }
        same
    };
    by_message.into_values().flat_map(summed_up).collect()
}

/// Whether a text with sources in it names the hop's module.
fn names(sources: &str, hop: &ModuleHop) -> bool {
    // `git@host:path` is `host/path`.
    let sources = sources.to_lowercase().replace(':', "/");
    hop.dependency.addresses.iter().chain([&hop.dependency.name]).any(|name| sources.contains(&name.to_lowercase()))
}
