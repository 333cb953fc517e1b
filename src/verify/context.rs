//! What is the same for every target and round of a verification.

use super::old::OldConfiguration;
use crate::doctor::Retired;
use crate::project::Project;
use crate::rehearse::{RehearsalOptions, Target, VersionChange};

#[derive(Clone, Copy)]
pub struct VerifyContext<'a> {
    pub project: &'a Project,
    pub targets: &'a [Target],
    pub setup: &'a RehearsalOptions<'a>,
    pub old: &'a OldConfiguration,
    pub retired: &'a Retired,
}

impl<'a> VerifyContext<'a> {
    /// The changes of provider version in the target's root.
    pub fn hops(&self, target: &Target) -> &'a [VersionChange] {
        self.old.hops.get(&target.root).map_or(&[], Vec::as_slice)
    }
}
