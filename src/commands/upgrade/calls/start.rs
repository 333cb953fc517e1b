//! The release that a call's code is written for, going by the record, the commit of `--base` and the downloads.

use semver::Version;

use super::Choice;
use crate::commands::upgrade::Run;
use crate::commands::upgrade::base::ChangedCall;
use crate::model::{Kind, Level};
use crate::project::Call;
use crate::releases::{ProviderTarget, Release, Releases, Request, left_behind, may_break};

const START_OVER: &str = "set the call back to the release that is deployed, and upgrade it with `--module`";

pub struct CallStart {
    pub release: Release,
    pub submodule: String,
    /// An earlier run has taken the call from there to its present release.
    pub is_done: bool,
    /// Nothing is downloaded, and the constraint allows several majors.
    pub is_assumed: bool,
}

impl Run<'_> {
    /// `present` is where the call starts if nothing says otherwise. `may_repeat` says that the run asks for the release
    /// that the call has already.
    pub(super) fn start_of(
        &self,
        releases: &Releases,
        choice: &mut Choice,
        present: CallStart,
        may_repeat: bool,
        targets: &[ProviderTarget],
    ) -> CallStart {
        let changed = self.base.changed_call(choice.module, choice.call);
        let at_base = changed.and_then(|ChangedCall { old, .. }| {
            let found = self.start_at_base(releases, choice, old, &present.release.version, targets);
            found.map_err(|note| choice.judgement.notes.push(note)).ok()
        });
        let (request, now) = (&choice.request, &present.release.version);
        let recorded = self.records.of(choice.module).calls.get(&choice.call.name).filter(|last| last.to <= *now);
        // The record may be older than the commit, or have outlived edits that were reverted.
        let recorded = recorded.filter(|last| {
            at_base.as_ref().zip(changed).is_none_or(|(old, changed)| {
                let is_unedited = changed.is_unedited && old.submodule == last.submodule;
                old.release.version < last.to && !is_unedited
            })
        });
        let (Some(last), old) = (recorded, at_base.as_ref().map(|old| &old.release.version)) else {
            return at_base.unwrap_or(present);
        };
        if let Some(old) = old.filter(|old| may_break(old, &last.from)) {
            let message = format!(
                "The commit has {old}, and the last run on this call started from {}. Unless an earlier run took it \
                 there, that part of the way got no rules: {START_OVER}.",
                last.from
            );
            choice.judgement.notes.push((Kind::Review, message));
        }
        match (may_break(&last.to, now), old) {
            (false, _) if may_repeat => {
                CallStart { release: releases.named(request, &last.from), is_done: true, is_assumed: false, ..present }
            }
            (true, Some(_)) => {
                let (release, submodule) = (releases.named(request, &last.to), last.submodule.clone());
                CallStart { release, submodule, is_done: false, is_assumed: false }
            }
            _ => present,
        }
    }

    /// Where the call was in the commit of `--base`, or the finding that says why that is unknown.
    fn start_at_base(
        &self,
        releases: &Releases,
        choice: &Choice,
        old: &Call,
        present: &Version,
        targets: &[ProviderTarget],
    ) -> Result<CallStart, (Kind, String)> {
        let no_rules = |kind, why: &str| {
            (
                kind,
                format!(
                    "The call has changed since the commit and got no rules, because {why}. If it was on an earlier release, {START_OVER}."
                ),
            )
        };
        let request =
            self.request_at_base(choice, old).ok_or_else(|| no_rules(Kind::Review, "it had another source there"))?;
        let mut downloads = releases.downloaded(&request, old.downloads.iter().chain(&choice.call.downloads));
        // A download of the present release may have been made since.
        downloads.retain(|(version, _)| request.source.reference.is_none() && request.allows(version));
        if let Some(message) = disagreement(&downloads) {
            return Err((Kind::Manual, message));
        }
        let (release, is_assumed) = match downloads.first().filter(|(version, _)| version < present) {
            Some((version, _)) => (releases.named(&request, version), false),
            None => {
                let found = releases.present(&request, targets);
                let found = found.ok_or_else(|| no_rules(Kind::Manual, "its release there is unknown"))?;
                (found.release, found.is_assumed)
            }
        };
        if is_assumed && !may_break(&release.version, present) && request.allows_break_before(present) {
            return Err(no_rules(Kind::Manual, "its `version` there allows several majors"));
        }
        let is_respelled = request.source.package != choice.request.source.package;
        let release = if is_respelled { releases.named(&choice.request, &release.version) } else { release };
        Ok(CallStart { release, submodule: request.submodule().to_owned(), is_done: false, is_assumed })
    }

    /// What a call of the commit asks for, if that is the package of `choice`.
    fn request_at_base(&self, choice: &Choice, old: &Call) -> Option<Request> {
        // Its `target` is a module of the commit's project.
        let request = Request::of(self.project, &Call { target: None, ..old.clone() }, choice.request.registry)?;
        request.source.is_same_package(&choice.request.source).then_some(request)
    }

    /// The finding for a call that is new since the commit, where one of an earlier release has gone.
    pub(super) fn unmatched_since_base(&self, releases: &Releases, choice: &Choice) -> Option<(Kind, String)> {
        let mut gone = self.base.gone.iter().filter(|_| !self.base.has_call(choice.module, choice.call));
        gone.find_map(|old| {
            let from = releases.present(&self.request_at_base(choice, old)?, &[])?.release.version;
            let to = releases.present(&choice.request, &[])?.release.version;
            let message = format!(
                "The commit does not have this call, so it got no rules. If it is what `module.{}` on {from} has become, \
                 add a `moved` block beside it, or {START_OVER}.",
                old.name
            );
            may_break(&from, &to).then_some((Kind::Manual, message))
        })
    }

    /// The finding for a call that a root last downloaded in a release before `from`. The plan of the old code would then
    /// hold the changes between the two, and excuse them.
    pub(super) fn stale_download(
        &self,
        releases: &Releases,
        choice: &Choice,
        from: &Version,
        moves: bool,
    ) -> Option<(Kind, String)> {
        let downloads = releases.downloaded(&choice.request, &choice.call.downloads);
        let oldest = downloads.first().filter(|(old, _)| old < from)?;
        let is_recorded =
            self.records.of(choice.module).calls.get(&choice.call.name).is_some_and(|last| last.to == *from);
        let kind = match (self.options.level, may_break(&oldest.0, from)) {
            (Level::Plan, true) => Kind::Manual,
            (Level::Plan, false) if moves => Kind::Manual,
            (Level::Plan, false) => Kind::Review,
            (_, false) => return None,
            // tfhop has raised it, and no baseline is planned.
            _ if is_recorded => return None,
            (Level::None, true) => Kind::Review,
            (_, true) => Kind::Manual,
        };
        Some((kind, left_behind(from, oldest, self.entry_modules.first()?.program())))
    }
}

/// The finding's text for a call that the roots run in releases which take different rules. `downloads` is sorted.
pub fn disagreement(downloads: &[(Version, &str)]) -> Option<String> {
    let ((old, first), (new, second)) = downloads.first().zip(downloads.last())?;
    may_break(old, new).then(|| {
        format!(
            "The call stays as it is, because `{first}` has downloaded {old} for it and `{second}` {new}, and no edit suits \
             both. Pin `version` to the release that the call is written for, bring each root there, and run again."
        )
    })
}
