//! Answers the findings that only warn of what a plan might show.

use std::collections::HashSet;

use super::{Comparison, PlanDiff};
use crate::model::{Attribution, Doubt, Finding};
use crate::terraform::plan::{Action, ResourceChange};

impl Comparison<'_> {
    /// Adds a copy of each such finding for every instance of its block, settled if the plan leaves that as it is.
    pub(super) fn answer_doubts(&mut self, managed: &[&ResourceChange], diff: &mut PlanDiff) {
        if !self.sources.has_doubts() {
            return;
        }
        let changed = diff.differences.iter().filter(|difference| difference.attribution != Attribution::Step);
        let (changed, mut answers) = (HashSet::<_>::from_iter(changed.map(|one| &one.address)), Vec::new());
        for resource in managed {
            let Some((module, block)) = self.recorded.block_of(&resource.address) else { continue };
            let stays = matches!(resource.change.action(), Some(Action::NoOp | Action::Update))
                && !changed.contains(&self.masked_address(&resource.address));
            let doubt = Some(if stays { Doubt::Settled } else { Doubt::Open });
            for &finding in self.sources.findings_of(module, &block).iter().filter(|finding| finding.doubt.is_some()) {
                let answer = Finding { doubt, ..finding.clone() };
                answers.extend((answers.last() != Some(&answer)).then_some(answer));
            }
        }
        diff.findings.extend(answers);
    }
}
