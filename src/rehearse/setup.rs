//! What all rehearsals of one run have in common.

use std::collections::BTreeMap;
use std::time::Duration;

use rayon::prelude::*;
use semver::Version;

use super::unit::Launchers;
use crate::base::error::Result;
use crate::base::progress::Progress;
use crate::project::settings::{Deployment, Overrides, Settings};
use crate::rules::Pack;
use crate::terraform::Options;

/// The stack size of worker threads. Parsing recurses as deep as the code nests.
pub const STACK_BYTES: usize = 8 << 20;

pub struct RehearsalOptions<'a> {
    pub settings: &'a Settings,
    pub overrides: Overrides,
    pub progress: Progress,
    /// How many roots are rehearsed at the same time.
    pub jobs: usize,
    pub timeout: Duration,
    pub validate_only: bool,
    /// The baseline's differences fail the verification too.
    pub strict: bool,
    /// The platforms that lock files get hashes for.
    pub platforms: Vec<String>,
    /// Environment variables from packs that turn off side effects of planning. The user's own values win.
    pub env: BTreeMap<String, String>,
    /// The packs on the way, without their lists of changes.
    pub packs: Vec<Pack>,
    pub launchers: Launchers,
}

impl<'a> RehearsalOptions<'a> {
    pub fn new(settings: &'a Settings, overrides: Overrides, progress: &Progress, jobs: usize) -> Self {
        Self {
            settings,
            timeout: overrides.timeout.unwrap_or(Options::DEFAULT_TIMEOUT),
            overrides,
            progress: progress.clone(),
            jobs,
            validate_only: false,
            strict: settings.strict,
            platforms: settings.platforms.clone(),
            env: BTreeMap::new(),
            packs: Vec::new(),
            launchers: Launchers::default(),
        }
    }

    /// Adds the pack and its `rehearsal_env` if the upgrade from `from` to `to` enters the pack's major version
    /// or stays in it.
    pub fn add_pack(&mut self, pack: &Pack, from: &Version, to: &Version) {
        if (from.major < pack.major && pack.major <= to.major) || (from.major, to.major) == (pack.major, pack.major) {
            self.env.extend(pack.rehearsal_env.clone());
            let (rules, harmless, drift) = (pack.rules.clone(), pack.harmless.clone(), pack.drift.clone());
            self.packs.push(Pack { rules, harmless, drift, ..Pack::default() });
        }
    }

    /// Runs `work` on each item, `jobs` at a time, and keeps their order.
    pub fn each<T: Send, R: Send>(&self, items: Vec<T>, work: impl Fn(T) -> Result<R> + Sync + Send) -> Result<Vec<R>> {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(self.jobs).stack_size(STACK_BYTES).build()?;
        pool.install(|| items.into_par_iter().with_max_len(1).map(work).collect())
    }

    pub fn options(&self, deployment: &Deployment) -> Options {
        let mut env = self.env.clone();
        env.retain(|name, _| std::env::var_os(name).is_none());
        env.extend(deployment.env.clone());
        Options { env, timeout: self.timeout, progress: self.progress.clone(), ..Options::of(deployment) }
    }
}
