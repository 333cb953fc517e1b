//! Reports what could not be worked out in Terragrunt's files, where it matters to the upgrade.

use std::collections::BTreeMap;

use crate::base::text::listed;
use crate::model::provider_address::type_of;
use crate::model::{Finding, Kind};
use crate::project::Project;
use crate::project::unit::{Concern, Doubt};
use crate::rules::Hop;

/// More places with one remark get a single finding.
const MOST_REPEATS: usize = 3;

pub fn findings(project: &Project, hops: &[Hop]) -> Vec<Finding> {
    let matters = |doubt: &&Doubt| {
        let mut taken = hops.iter().filter(|hop| doubt.module.is_none_or(|id| hop.modules.contains_key(&id)));
        match &doubt.concern {
            Concern::Every => true,
            Concern::Taken => taken.next().is_some(),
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
