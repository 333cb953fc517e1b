//! Which calls of downloaded modules move, and from which release to which.

mod start;

use std::collections::BTreeMap;

use semver::Version;

use self::start::{CallStart, disagreement};
use super::Run;
use crate::base::error::{Error, Result};
use crate::base::text::listed;
use crate::model::{Kind, Level, ModuleSpec};
use crate::project::{Call, ModuleId, Ownership};
use crate::registry::Failure;
use crate::releases::{Constraints, Fit, ProviderTarget, Release, Releases, Request};
use crate::rewrite::CallJudgement;
use crate::rules::{Hop, suggest};

/// A call in the user's own code, and what becomes of it.
pub struct Choice<'a> {
    pub module: ModuleId,
    pub call: &'a Call,
    pub request: Request,
    pub judgement: CallJudgement,
    pub change: Option<ReleaseChange>,
}

pub struct ReleaseChange {
    pub from: Release,
    pub to: Release,
    /// The one that the call's code is written for.
    pub submodule: String,
    /// The call does not ask for `to` yet.
    pub needs_pin: bool,
    /// An earlier run made the change.
    pub is_done: bool,
    /// What `to` requires, as far as that is known.
    pub constraints: Constraints,
}

impl ModuleSpec {
    fn names(&self, request: &Request) -> bool {
        let source = &request.source;
        (source.package == self.package || source.published_as().as_ref() == Some(&self.package))
            && (self.subdirectory.is_empty() || self.subdirectory == source.subdirectory)
    }
}

impl<'a> Run<'a> {
    /// A choice for each call, given the hops so far. `notes` gets what was assumed.
    pub(super) fn choose_releases(&self, releases: &Releases, notes: &mut Vec<String>) -> Result<Vec<Choice<'a>>> {
        let mut choices = self.remote_calls();
        for goal in &self.options.modules {
            if !choices.iter().any(|choice| goal.names(&choice.request)) {
                return Err(not_called(goal, &choices));
            }
        }
        for choice in &mut choices {
            self.choose(releases, choice, notes).map_err(|error| error.context(self.place_of(choice)))?;
        }
        for goal in &self.options.modules {
            self.check_goal(releases, goal, &choices, notes)?;
        }
        releases.check_packs()?;
        Ok(choices)
    }

    pub(super) fn place_of(&self, Choice { module, call, .. }: &Choice) -> String {
        format!("{}:{}: module.{}", self.project.modules[*module].files[call.file].name, call.line, call.name)
    }

    fn remote_calls(&self) -> Vec<Choice<'a>> {
        let project = self.project;
        let reached = self.entry_modules.iter().flat_map(|entry| entry.tree.iter().map(|&id| (id, entry.registry)));
        let own = BTreeMap::from_iter(reached.filter(|(id, _)| project.modules[*id].ownership == Ownership::Local));
        let calls = own
            .into_iter()
            .flat_map(|(id, registry)| project.modules[id].calls.iter().map(move |call| (id, call, registry)));
        let choice = |(module, call, registry)| {
            let request = Request::of(project, call, registry)?;
            Some(Choice { module, call, request, judgement: CallJudgement::default(), change: None })
        };
        calls.filter_map(choice).collect()
    }

    /// The hops that the module takes.
    fn targets_of(&self, module: ModuleId) -> Vec<ProviderTarget> {
        let target = |hop: &Hop| {
            let from = hop.modules.get(&module)?.from.clone();
            Some(ProviderTarget { provider: hop.provider.clone(), from, to: hop.to.clone() })
        };
        self.hops.iter().filter_map(target).collect()
    }

    fn choose(&self, releases: &Releases, choice: &mut Choice, notes: &mut Vec<String>) -> Result<()> {
        let (request, targets) = (&choice.request, self.targets_of(choice.module));
        let goal =
            self.options.modules.iter().filter(|goal| goal.names(request)).max_by_key(|goal| goal.subdirectory.len());
        let earlier = self.base.changed_call(choice.module, choice.call);
        let unmatched = self.unmatched_since_base(releases, choice);
        choice.judgement.notes.extend(unmatched);
        if goal.is_none() && earlier.is_none() && targets.is_empty() {
            return Ok(());
        }
        let mut downloads = releases.downloaded(request, &choice.call.downloads);
        downloads.retain(|(version, _)| request.source.reference.is_none() && request.allows(version));
        if let Some(message) = disagreement(&downloads) {
            choice.judgement.notes.push((Kind::Manual, message));
            return Ok(());
        }
        // A call that has been raised is meant for the new providers.
        let Some(present) = releases.present(request, if earlier.is_some() { &[] } else { &targets }) else {
            if goal.is_some() || earlier.is_some() {
                choice.judgement.notes.push((Kind::Manual, unknown_release(releases, request)?));
            }
            return Ok(());
        };
        let (is_assumed, present) = (present.is_assumed, present.release);
        let to = match goal {
            Some(goal) => releases.resolve(request, &present, &goal.to, &targets)?,
            None => present.clone(),
        };
        let to = match (to.version > present.version, goal) {
            (true, Some(_)) => self.require_fit(releases, request, &present, to, &targets)?,
            _ if targets.is_empty() => present.clone(),
            _ => self.for_providers(releases, choice, &present, goal.is_some(), &targets, notes),
        };

        let is_rerun = goal.is_some() || earlier.is_some() || self.repeats_a_hop(choice.module);
        let (needs_pin, submodule) = (to.version > present.version, choice.request.submodule().to_owned());
        let present = CallStart { release: present, submodule, is_done: false, is_assumed };
        let CallStart { release: from, submodule, is_done, is_assumed } =
            self.start_of(releases, choice, present, is_rerun && !needs_pin, &targets);
        let stale = self.stale_download(releases, choice, &from.version, from.version < to.version);
        choice.judgement.notes.extend(stale);
        if from.version >= to.version {
            return Ok(());
        }
        let request = &choice.request;
        if is_assumed {
            let message = format!(
                "Nothing is downloaded and the constraint allows several majors, so the call was taken to be written for \
                 {}. If it runs another release, undo, set `version` to that one, and run again.",
                from.version
            );
            choice.judgement.notes.push((Kind::Review, message));
        }
        let known = &releases.list(request).releases;
        if needs_pin && self.options.level == Level::None && known.last().is_some_and(|last| last.version < to.version)
        {
            let message = format!(
                "The packs know no release {}, so nothing says that it exists or what it requires. Undo, and run again \
                 without `--no-verify`.",
                to.version
            );
            choice.judgement.notes.push((Kind::Manual, message));
        }
        let after =
            if is_done { Some(submodule.clone()) } else { releases.submodule_after(request, &submodule, &from, &to) };
        let constraints = after.and_then(|after| releases.constraints(request, &to, &after).ok()?).unwrap_or_default();
        choice.change = Some(ReleaseChange { from, to, submodule, needs_pin, is_done, constraints });
        Ok(())
    }

    fn repeats_a_hop(&self, module: ModuleId) -> bool {
        let entries = self.entry_modules.iter().filter(|entry| entry.tree.contains(&module));
        let mut starts = entries.flat_map(|entry| self.hops.iter().map(|hop| (hop, hop.modules.get(&entry.id))));
        starts.any(|(hop, start)| start.is_some_and(|start| start.done.as_ref() == Some(&hop.to)))
    }

    /// Refuses a release that the user named and that cannot be had, or does not go with the providers of the run.
    fn require_fit(
        &self,
        releases: &Releases,
        request: &Request,
        present: &Release,
        to: Release,
        targets: &[ProviderTarget],
    ) -> Result<Release> {
        let name = format!("{} {}", request.source.package, to.version);
        if self.options.level != Level::None {
            releases.package(request, &to)?;
        }
        if let Some(defect) = releases.defect(request, &to, request.submodule()) {
            return Err(Error::new(format!("{name} is known to be broken. {defect}"))
                .hint(format!("Name its major, as in @{}, for the newest release.", to.version.major)));
        }
        match releases.fit_after(request, present, &to, targets) {
            Fit::Ahead(why) => Err(Error::new(format!("{name} {why}")).hint(
                "Give --provider a later version, or leave it out: the provider then moves as far as it has to.",
            )),
            Fit::Behind(why) => Err(Error::new(format!("{name} {why}"))
                .hint("Name a later release, or leave --module out: the call then moves as far as it has to.")),
            Fit::Works | Fit::Missing | Fit::Unknown(_) => Ok(to),
        }
    }

    /// The present release if it works with the providers, and else the one that does. `is_named` keeps the call where
    /// the user wants it.
    fn for_providers(
        &self,
        releases: &Releases,
        choice: &mut Choice,
        present: &Release,
        is_named: bool,
        targets: &[ProviderTarget],
        notes: &mut Vec<String>,
    ) -> Release {
        let (request, version) = (&choice.request, &present.version);
        let blocks = |why: &str, way_out: &str| {
            format!("This module blocks the upgrade: its release {version} {why}. {way_out}.")
        };
        let message = match releases.fit(request, present, request.submodule(), targets) {
            Fit::Works => {
                choice.judgement.works = Some(true);
                return present.clone();
            }
            // The rewriter says that the module could not be read.
            Fit::Unknown(Failure::Offline(_)) => return present.clone(),
            Fit::Unknown(failure) => {
                format!("This module was not checked: {}.", failure.to_string().trim_end_matches('.'))
            }
            Fit::Missing if choice.call.target.is_some() => return present.clone(),
            Fit::Missing => {
                format!("This module was not checked: its release {version} has no `{}`.", request.submodule())
            }
            Fit::Ahead(why) => blocks(&why, "Upgrade the provider that far, or pin an earlier release"),
            Fit::Behind(why) if is_named => blocks(&why, "Give `--module` a later release"),
            Fit::Behind(why) => {
                match releases.needed(request, present, targets).and_then(|to| self.at_hand(releases, request, to)) {
                    Ok(to) => {
                        let (name, to_version) = (&request.source.package, &to.version);
                        notes.push(format!("{name} {version} {why}, so its calls move to {to_version}."));
                        return to;
                    }
                    Err(none) => blocks(&why, none.trim_end_matches('.')),
                }
            }
        };
        choice.judgement.works = Some(false);
        choice.judgement.notes.push((Kind::Manual, message));
        present.clone()
    }

    /// A verified run moves a call only to a release that can be downloaded.
    fn at_hand(&self, releases: &Releases, request: &Request, release: Release) -> Result<Release, String> {
        match releases.package(request, &release) {
            Err(failure) if self.options.level != Level::None => {
                Err(format!("{} would work, but {failure}", release.version))
            }
            _ => Ok(release),
        }
    }

    /// Says why a module that the user named has calls that do not move.
    fn check_goal(
        &self,
        releases: &Releases,
        goal: &ModuleSpec,
        choices: &[Choice],
        notes: &mut Vec<String>,
    ) -> Result<()> {
        let named = Vec::from_iter(choices.iter().filter(|choice| goal.names(&choice.request)));
        let is_reported = |choice: &Choice| choice.judgement.notes.iter().any(|(kind, _)| *kind == Kind::Manual);
        let staying = named.iter().filter(|choice| choice.change.is_none() && !is_reported(choice));
        let staying =
            staying.filter_map(|choice| Some((choice, releases.present(&choice.request, &[])?.release.version)));
        let staying = Vec::from_iter(staying);
        let is_past = |version: &Version| *version > goal.to.lowest() && !goal.to.covers(version);
        if staying.len() == named.len() && staying.iter().all(|(_, version)| is_past(version)) {
            return Err(Error::new(format!("{} {} → {} is a downgrade", goal.package, staying[0].1, goal.to))
                .hint("tfhop only upgrades. `tfhop undo` takes its last run back."));
        }
        for (choice, version) in staying {
            let advice = if is_past(&version) || self.options.base.is_some() { "" } else { RAISED_BY_HAND };
            notes.push(format!("{} is on {version} already and is left alone.{advice}", self.place_of(choice)));
        }
        Ok(())
    }
}

const RAISED_BY_HAND: &str =
    " If only its version was raised, as a bot does, run again with `--base` and the commit before that.";

fn not_called(goal: &ModuleSpec, choices: &[Choice]) -> Error {
    let mut called = Vec::from_iter(choices.iter().map(|choice| choice.request.source.package.clone()));
    called.sort();
    called.dedup();
    let known = match called[..] {
        [] => "No code that tfhop may edit calls a module from a registry or from git.".to_owned(),
        _ => format!("The calls here are of {}.", listed(&called, 12)),
    };
    Error::new(format!("no module here calls {goal}")).hint(suggest(
        &goal.package,
        called.iter().map(String::as_str),
        &known,
    ))
}

/// The finding for a call whose release cannot be told. Fails if that is because the module cannot be found.
fn unknown_release(releases: &Releases, request: &Request) -> Result<String> {
    let why = match (&request.source.reference, &releases.list(request).failure) {
        (_, Some(failure)) if !matches!(failure, Failure::Offline(_)) => return Err(failure.clone().into()),
        (Some(reference), None) => format!("`{reference}` is no release tag, nor the commit of one"),
        (Some(reference), Some(_)) => format!("`{reference}` is no release tag, and `--no-verify` does not ask git"),
        (None, None) if request.constraint.is_some() => "no release meets its `version`".to_owned(),
        (None, _) => "it names none, and none is downloaded".to_owned(),
    };
    Ok(format!(
        "This call was not moved, since its present release is unknown: {why}. Pin it to the release that is deployed, and run again."
    ))
}
