//! From the releases that were chosen to what the rewriter needs: a [`ModuleHop`] for each way that calls take.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use semver::Version;

use super::Run;
use super::calls::{Choice, ReleaseChange};
use crate::base::error::Result;
use crate::base::file;
use crate::base::text::listed;
use crate::model::{Constraint, Kind, Level};
use crate::project::record::{self, RecordFile};
use crate::project::{ModuleId, Ownership, Project};
use crate::registry::Failure;
use crate::releases::{self, Constraints, Guidance, Pin, Release, Releases, Request, TERRAFORM};
use crate::report::Report;
use crate::rewrite::CallJudgement;
use crate::rules::{ModuleHop, MovedCall};

/// What a run does about the calls of downloaded modules. A call is known by its module and its name.
#[derive(Default)]
pub struct CallPlan {
    pub hops: Vec<ModuleHop>,
    pub judgements: BTreeMap<(ModuleId, String), CallJudgement>,
    /// What each moved call requires afterwards.
    pub constraints: BTreeMap<(ModuleId, String), Constraints>,
}

impl CallPlan {
    pub fn moved(&self) -> impl Iterator<Item = &MovedCall> {
        self.hops.iter().flat_map(|hop| &hop.calls)
    }

    /// The modules below `start` that stay in use, and what the new releases there ask of one provider.
    pub fn after_moves(&self, project: &Project, start: ModuleId, address: &str) -> (BTreeSet<ModuleId>, Constraint) {
        let (mut kept, mut asked, mut waiting) = (BTreeSet::new(), Constraint::default(), vec![start]);
        while let Some(id) = waiting.pop() {
            for call in kept.insert(id).then(|| &project.modules[id].calls).into_iter().flatten() {
                match self.constraints.get(&(id, call.name.clone())) {
                    Some(new) => asked = asked.and(new.get(address).cloned().unwrap_or_default()),
                    None => waiting.extend(call.target),
                }
            }
        }
        (kept, asked)
    }

    /// The modules that have a call which moves, or which was to move.
    pub fn callers(&self) -> BTreeSet<ModuleId> {
        let reported = self.judgements.iter().filter(|(_, judgement)| !judgement.notes.is_empty());
        self.moved().map(|call| call.module).chain(reported.map(|((module, _), _)| *module)).collect()
    }
}

impl Run<'_> {
    pub(super) fn call_plan(&self, releases: &Releases, choices: Vec<Choice>, report: &mut Report) -> Result<CallPlan> {
        let (mut plan, mut ways) = (CallPlan::default(), BTreeMap::new());
        for Choice { module, call, request, mut judgement, change } in choices {
            let key = (module, call.name.clone());
            if let Some(ReleaseChange { from, to, submodule, needs_pin, is_done, constraints }) = change {
                let way = (request.source.package.clone(), from.version.clone(), to.version.clone(), to.tag.clone());
                if !ways.contains_key(&way) {
                    let (use_packs, is_planned) = (!self.options.no_module_rules, self.options.level == Level::Plan);
                    let guidance = releases.guidance(&request, &from, &to, use_packs, is_planned)?;
                    report.notes.extend(notes(&guidance, &request.source.package));
                    let to = to.version.clone();
                    let Guidance { dependency, interface, gaps, read, .. } = guidance;
                    ways.insert(way.clone(), (plan.hops.len(), gaps, read));
                    plan.hops.push(ModuleHop { dependency: Arc::new(dependency), to, interface, calls: Vec::new() });
                }
                let (hop, gaps, read) = &ways[&way];
                judgement.notes.extend(read.iter().filter_map(|(release, read)| {
                    unread_files(release, &read.unread_below(&submodule), !gaps.is_empty())
                }));
                judgement.notes.extend(gaps.iter().filter_map(|gap| self.uncompared(gap)));
                judgement.notes.extend(self.binary_too_old(module, &to, &constraints));
                if needs_pin || call.target.is_none() {
                    judgement.notes.extend(self.published_steps(releases, &request, &from, &to));
                }
                let (source, version) = match needs_pin.then(|| releases.pin(&request, &to)) {
                    Some(Pin::Source(source)) => (Some(source), None),
                    Some(Pin::Version(version)) => (None, Some(version)),
                    None => (None, None),
                };
                let (name, from) = (call.name.clone(), from.version);
                plan.hops[*hop].calls.push(MovedCall { module, name, submodule, from, source, version, is_done });
                plan.constraints.insert(key.clone(), constraints);
            }
            plan.judgements.insert(key, judgement);
        }
        for entry in &self.entry_modules {
            report.notes.extend(self.project.unread_manifests.get(&entry.id).map(|(file, why)| {
                format!("`{file}` cannot be read ({why}), so nothing counts as downloaded there. Delete it, and run `{} init`.", entry.program())
            }));
        }
        let floors = plan.constraints.values().filter_map(|constraints| constraints.get(TERRAFORM)?.floor());
        report.notes.extend(floors.max().map(|floor| format!("The new releases need Terraform {floor} or newer.")));
        Ok(plan)
    }

    /// The finding for a part of the way of which nothing is known. Within a major, a module promises to break nothing.
    fn uncompared(&self, (from, to, failure): &(Release, Release, Option<Failure>)) -> Option<(Kind, String)> {
        let (from, to, failure) = (&from.version, &to.version, failure.as_ref()?);
        let why = match self.options.level {
            Level::None => {
                "`--no-verify` downloads nothing. Undo, and run again without it; `--validate-only` needs no \
                            credentials"
                    .to_owned()
            }
            _ => failure.to_string(),
        };
        let message = format!(
            "No pack leads from {from} to {to}, and the two were not compared, so inputs may be gone and defaults \
             changed: {}.",
            why.trim_end_matches('.')
        );
        releases::may_break(from, to).then_some((Kind::Manual, message))
    }

    /// The finding for a release whose author has recorded state steps for its callers. They are worked out from the
    /// download that `init` makes.
    fn published_steps(
        &self,
        releases: &Releases,
        request: &Request,
        from: &Release,
        to: &Release,
    ) -> Option<(Kind, String)> {
        let steps = |release| {
            let path = releases.package(request, release).ok()?.join(request.submodule()).join(record::FILE_NAME);
            Some(RecordFile::parse(&file::read(&path).ok()?).ok()?.own.steps)
        };
        let new = steps(to).filter(|new| !new.is_empty())?;
        let old = steps(from).unwrap_or_default();
        let program = self.entry_modules.first()?.program();
        let message = format!(
            "Release {} comes with state steps for its callers. Run `{program} init`, and then this command again, which \
             writes them.",
            to.version
        );
        new.iter().any(|step| old.iter().all(|known| known.to != step.to)).then_some((Kind::Manual, message))
    }

    /// The finding for a release that needs a newer Terraform than the code around the call allows.
    fn binary_too_old(&self, module: ModuleId, to: &Release, constraints: &Constraints) -> Option<(Kind, String)> {
        let floor = constraints.get(TERRAFORM)?.floor()?;
        let entries = self.entry_modules.iter().filter(|entry| entry.tree.contains(&module));
        let own = entries.flat_map(|entry| &entry.tree).map(|&id| &self.project.modules[id]);
        let own = own.filter(|module| module.ownership != Ownership::Remote);
        let forbids =
            |allowed: &Constraint| allowed.floor().is_none_or(|own| own < floor) && !allowed.allows_terraform(&floor);
        let allowed = own.filter_map(|module| releases::constraints([module]).remove(TERRAFORM)).find(forbids)?;
        let message = format!(
            "Release {} needs Terraform {floor} or newer, which `required_version = \"{}\"` rules out. Move to such a \
             Terraform, and raise the constraint.",
            to.version,
            allowed.canonical()
        );
        Some((Kind::Manual, message))
    }
}

/// The finding for a release with files that do not parse. It weighs more where the comparison stands in for a pack.
fn unread_files(release: &Version, files: &[&str], is_compared: bool) -> Option<(Kind, String)> {
    let message = format!(
        "tfhop cannot parse {} of release {release}, so the inputs, outputs and resources there were not checked. \
         Compare them yourself.",
        listed(&Vec::from_iter(files.iter().map(|file| format!("`{file}`"))), 3)
    );
    (!files.is_empty()).then_some((if is_compared { Kind::Manual } else { Kind::Review }, message))
}

fn notes(guidance: &Guidance, package: &str) -> Vec<String> {
    let compared =
        guidance.gaps.iter().filter(|(from, to, failure)| failure.is_none() && from.version.major < to.version.major);
    let derived = compared.map(|(from, to, _)| {
        format!(
            "No rules were used for {package} {} → {}: the two releases' inputs and outputs were compared. That does not \
             show changed logic; only the plan does.",
            from.version, to.version
        )
    });
    let refused = guidance.refusal.iter().map(|why| format!("The pack that {package} ships was left aside: {why}"));
    refused.chain(derived).collect()
}
