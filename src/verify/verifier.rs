//! The verification of one target, kept from round to round so that nothing runs twice.

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::Old;
use crate::doctor::{self, CheckContext, Goal, Retired};
use crate::hcl::{Block, Document};
use crate::model::{Kind, Level, RootResult, StateSteps, Verdict, VersionSpec};
use crate::plan_diff::Candidate;
use crate::plan_diff::attribution::{Judge, RepairCandidate};
use crate::plan_diff::baseline::Baseline;
use crate::plan_diff::recorded_steps::RecordedSteps;
use crate::plan_diff::source::Sources;
use crate::project::lockfile::{Entry, LOCK_FILE, LockFile};
use crate::project::{Overlay, Ownership, Project, record};
use crate::rehearse::rehearsal::Planned;
use crate::rehearse::target::STACK_BYTES;
use crate::rehearse::{Hop, Rehearsal, Setup, Target, describe, on_old_providers};
use crate::secrets::Secrets;
use crate::terraform::plan::ResourceChange;
use crate::terraform::state_edit::edit_state;
use crate::terraform::{Diagnostic, Error, State};

const MOST_ERRORS: usize = 25;

/// What is the same for every target and round.
#[derive(Clone, Copy)]
pub struct VerifyContext<'a> {
    pub project: &'a Project,
    pub targets: &'a [Target],
    pub setup: &'a Setup<'a>,
    pub old: &'a Old,
    pub retired: &'a Retired,
}

pub struct TargetVerifier<'a> {
    context: VerifyContext<'a>,
    pub target: &'a Target,
    /// The error says why there is none.
    baseline: Option<Result<Arc<Baseline>, String>>,
    /// Kept while another round may need it.
    pub rehearsal: Option<Rehearsal>,
    last: Option<(u64, Arc<RoundResult>)>,
}

/// The outcome of one round for one target.
#[derive(Debug, Default)]
pub struct RoundResult {
    pub result: RootResult,
    pub recorded: RecordedSteps,
    pub repair_candidates: Vec<RepairCandidate>,
    /// `None` if there is no plan.
    pub changes: Option<Vec<ResourceChange>>,
    pub baseline: Option<Arc<Baseline>>,
    /// They may hold secrets.
    pub errors: Vec<Diagnostic>,
    /// `None` if `init` failed.
    pub lock: Option<LockFile>,
    pub secrets: Secrets,
}

impl<'a> TargetVerifier<'a> {
    pub fn new(context: VerifyContext<'a>, target: &'a Target) -> Self {
        Self { context, target, baseline: None, rehearsal: None, last: None }
    }

    /// The only error is Ctrl-C; any other is in the result.
    pub fn run_round(&mut self, candidate: &Candidate) -> Result<Arc<RoundResult>, Error> {
        let digest = self.digest(&candidate.code);
        if let Some((_, heard)) = self.last.as_ref().filter(|(last, _)| *last == digest) {
            return Ok(heard.clone());
        }
        let Target { name, label, terraform, secrets, .. } = self.target;
        let result = RootResult {
            root: name.clone(),
            label: label.clone(),
            verdict: Verdict::Failed,
            terraform: Some(terraform.to_string()),
            repair_rounds: self.last.as_ref().map_or(0, |(_, heard)| heard.result.repair_rounds + 1),
            ..RootResult::default()
        };
        let mut heard = RoundResult { result, secrets: secrets.clone(), ..RoundResult::default() };
        match self.examine(candidate, &mut heard) {
            Ok(()) => {}
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(error) => {
                let text = self.rehearsal.as_ref().map_or_else(|| error.to_string(), |used| used.explain(&error));
                heard.result.errors.push(heard.secrets.scrub(&text));
            }
        }
        if heard.repair_candidates.is_empty() && heard.errors.is_empty() {
            self.rehearsal = None;
        }
        let heard = Arc::new(heard);
        self.last = Some((digest, heard.clone()));
        Ok(heard)
    }

    fn examine(&mut self, candidate: &Candidate, heard: &mut RoundResult) -> Result<(), Error> {
        let (VerifyContext { project, setup, .. }, target) = (self.context, self.target);
        heard.recorded = RecordedSteps::read(project, target.root, &candidate.code)
            .map_err(|why| Error::unusable("The record", why))?;
        heard.result.notes = self.diagnose(&candidate.code, &heard.recorded);
        let state = match &target.pulled {
            _ if setup.validate_only => Err("--validate-only was given"),
            _ if !project.modules[target.root].is_root && self.was_root() => {
                let why = "This directory had a backend or a state before, and has none now, so an apply would start from nothing.";
                heard.result.errors.push(why.to_owned());
                return Ok(());
            }
            _ if !project.modules[target.root].is_root => Err("this is a reusable module, with no state of its own"),
            Err(error) => {
                heard.result.errors.push(format!("The state could not be read: {error}"));
                return Ok(());
            }
            Ok(Some(state)) if !state.is_empty() => Ok(state),
            Ok(_) => match self.why_state_is_expected(&heard.recorded)? {
                Some(why) => {
                    heard.result.errors.push(why);
                    return Ok(());
                }
                None => target.state().ok_or("this root has no state"),
            },
        };
        match state {
            Ok(state) => self.plan(candidate, state, heard),
            Err(why) => self.validate(&candidate.code, why, heard),
        }
    }

    fn was_root(&self) -> bool {
        let (old, target) = (self.context.old, self.target);
        let files = old.code.iter().flat_map(|code| &code.0).filter(|(path, _)| path.parent() == Some(&target.dir));
        let mut documents = files.filter_map(|(_, bytes)| Document::parse(bytes.as_deref()?).ok());
        let has_backend =
            |settings: &Block| ["backend", "cloud"].iter().any(|name| settings.body.blocks(name).next().is_some());
        old.had_state.contains(&target.name)
            || documents.any(|document| document.body.blocks("terraform").any(has_backend))
    }

    /// The doctor's quick checks. They explain a failure, or warn of one that the user's own run would meet.
    fn diagnose(&self, code: &Overlay, recorded: &RecordedSteps) -> Vec<String> {
        let (VerifyContext { project, old, retired, .. }, target) = (self.context, self.target);
        let goal = |hop: &Hop| Goal {
            addresses: hop.addresses.clone(),
            to: VersionSpec::Exact(hop.to.clone()),
            is_ahead: false,
        };
        let goals: Vec<_> = old.hops.get(&target.root).into_iter().flatten().map(goal).collect();
        let steps = target.state().and_then(|state| steps_for(&recorded.states, state, &target.workspace));
        let edits = steps.map_or(&[][..], |steps| &steps.edits);
        let problems = doctor::quick_checks(&CheckContext { project, target, code, goals: &goals, edits, retired });
        let problems = problems.into_iter().filter(|finding| finding.kind == Kind::Manual);
        problems.map(|finding| format!("{}:{}: {}", finding.file, finding.line, finding.message)).collect()
    }

    /// A mistyped key or workspace yields an empty state, and then nothing looks harmed.
    fn why_state_is_expected(&self, recorded: &RecordedSteps) -> Result<Option<String>, Error> {
        let (VerifyContext { project, targets, .. }, target) = (self.context, self.target);
        let files = recorded.modules.values().flat_map(|&module| &project.modules[module].files);
        let mut documents = files.filter_map(|file| file.document().ok());
        if !documents.any(|document| document.body.blocks("resource").next().is_some()) {
            return Ok(None);
        }
        let others = target.other_workspaces(targets)?;
        let is_expected = target.state().is_some()
            || target.backend.as_ref().is_some_and(|backend| backend.expects_state(&target.workspace))
            || !recorded.states.is_empty()
            || self.context.old.had_state.contains(&target.name)
            || !others.is_empty();
        let elsewhere = match others.is_empty() {
            true => String::new(),
            false => format!(" These workspaces hold some: {}.", others.join(", ")),
        };
        Ok(is_expected.then(|| {
            format!(
                "The state of workspace `{}` is missing or empty, but the code declares resources.{elsewhere} Check \
                 --backend-config and --workspace; if nothing is deployed yet, use --validate-only.",
                target.workspace
            )
        }))
    }

    fn rehearsal(&mut self, code: &Overlay, state: Option<&State>) -> Result<&mut Rehearsal, Error> {
        let rehearsal = match &mut self.rehearsal {
            Some(kept) => kept,
            empty => empty.insert(Rehearsal::new(self.context.project, self.target, code, "upgraded")?),
        };
        rehearsal.prepare(code, state)?;
        Ok(rehearsal)
    }

    fn validate(&mut self, code: &Overlay, why: &str, heard: &mut RoundResult) -> Result<(), Error> {
        heard.result.level = Level::Validate;
        heard.result.notes.push(format!("No plan was made, because {why}."));
        let code = with_aliases_configured(self.target, code);
        let rehearsal = self.rehearsal(&code, None)?;
        heard.lock = Some(rehearsal.lock());
        let errors: Vec<_> = rehearsal.session.validate()?.into_iter().filter(Diagnostic::is_error).collect();
        heard.result.errors = self.describe(&errors, &heard.secrets);
        heard.result.verdict = if errors.is_empty() { Verdict::Clean } else { Verdict::Failed };
        Ok(())
    }

    fn plan(&mut self, candidate: &Candidate, state: &State, heard: &mut RoundResult) -> Result<(), Error> {
        let (context, target) = (self.context, self.target);
        heard.result.level = Level::Plan;
        let steps = steps_for(&heard.recorded.states, state, &target.workspace).cloned();
        let needs_baseline = self.baseline.is_none();
        let planned = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let baseline = needs_baseline.then(|| thread.spawn_scoped(scope, || plan_baseline(context, target, state)));
            let planned = self.plan_new(&candidate.code, state, steps.as_ref(), heard);
            if let Some(thread) = baseline {
                let joined = thread.map_err(Error::at(&target.dir))?.join();
                self.baseline = Some(joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            planned
        });
        heard.baseline = self.baseline.clone().and_then(Result::ok);
        heard.result.baseline = heard.baseline.is_some();
        heard.baseline.iter().for_each(|baseline| heard.secrets.extend(&baseline.secrets));
        if let Ok(Planned { plan: Some(plan), .. }) = &planned {
            heard.secrets.add_plan(plan);
        }
        if let Some(Err(why)) = &self.baseline {
            let why = heard.secrets.scrub(why);
            heard.result.notes.push(format!("There is no baseline, so every difference counts. {why}"));
        }

        let Planned { plan, errors } = planned?;
        heard.result.errors = self.describe(&errors, &heard.secrets);
        if let Some(plan) = plan {
            let judge = Judge {
                plan: &plan,
                baseline: heard.baseline.as_deref(),
                recorded: &heard.recorded,
                steps: steps.as_ref(),
                accepted: &context.setup.settings.accepted_in(&target.dir),
                secrets: &heard.secrets,
                sources: Sources::new(context.project, candidate),
            };
            let judgement = judge.judge();
            let upgraded = heard.baseline.as_ref().and_then(|baseline| baseline.already_upgraded.as_ref());
            heard.result.verdict = judgement.verdict(context.setup.strict || upgraded.is_some());
            heard
                .result
                .notes
                .extend(upgraded.filter(|_| heard.result.verdict != judgement.verdict(false)).map(|provider| {
                format!(
                    "The old code selects {provider} too, so the baseline's changes may come from that version, and \
                     they count. If the version was raised before the code was ready, upgrade with `--from`."
                )
            }));
            if errors.is_empty() {
                heard.result.errors.extend(judgement.errors.into_iter().chain(judgement.missing));
            } else {
                heard.result.verdict = heard.result.verdict.max(Verdict::Failed);
            }
            heard.result.notes.extend(judgement.notes);
            (heard.result.differences, heard.repair_candidates) = (judgement.differences, judgement.repair_candidates);
            heard.changes = Some(plan.resource_changes);
        }
        // `prevent_destroy` stops a plan that would destroy.
        if errors.iter().any(|error| error.summary.contains("cannot be destroyed")) {
            heard.result.verdict = Verdict::Destructive;
        }
        heard.errors = errors;
        Ok(())
    }

    fn plan_new(
        &mut self,
        code: &Overlay,
        state: &State,
        steps: Option<&StateSteps>,
        heard: &mut RoundResult,
    ) -> Result<Planned, Error> {
        let mut state = Cow::Borrowed(state);
        if let Some(edits) = steps.map(|steps| &steps.edits).filter(|edits| !edits.is_empty()) {
            edit_state(state.to_mut(), edits);
        }
        let rehearsal = self.rehearsal(code, Some(&state))?;
        heard.lock = Some(rehearsal.lock());
        if let Some(script) = steps.filter(|steps| steps.scripted) {
            let held: HashSet<_> =
                state.resources.iter().flat_map(|r| r.instances.iter().map(|one| r.address(one.key()))).collect();
            rehearsal.run_imports(
                &script.imports.iter().filter(|one| !held.contains(&one.to)).cloned().collect::<Vec<_>>(),
            )?;
        }
        rehearsal.plan(&[])
    }

    fn describe(&self, errors: &[Diagnostic], secrets: &Secrets) -> Vec<String> {
        let described = errors.iter().take(MOST_ERRORS).map(|error| describe(self.context.project, self.target, error));
        let more = errors.len().checked_sub(MOST_ERRORS).filter(|&more| more > 0);
        described
            .map(|text| secrets.scrub(&text))
            .chain(more.map(|more| format!("… and {more} more errors.")))
            .collect()
    }

    /// Of all that a round can change for this target.
    fn digest(&self, code: &Overlay) -> u64 {
        let (project, mut hasher) = (self.context.project, DefaultHasher::new());
        let modules = project.tree(self.target.root).into_iter().map(|(_, module)| &project.modules[module]);
        for module in modules.filter(|module| module.ownership != Ownership::Remote) {
            code.module_files(&module.dir).ok().hash(&mut hasher);
            [LOCK_FILE, record::FILE_NAME].map(|name| code.read(&module.dir.join(name)).ok()).hash(&mut hasher);
        }
        hasher.finish()
    }
}

fn steps_for<'a>(all: &'a [StateSteps], state: &State, workspace: &str) -> Option<&'a StateSteps> {
    all.iter().find(|steps| steps.is_for(workspace, &state.lineage))
}

/// The outer error is Ctrl-C.
fn plan_baseline(
    context: VerifyContext,
    target: &Target,
    state: &State,
) -> Result<Result<Arc<Baseline>, String>, Error> {
    let Some(old) = &context.old.code else {
        return Ok(Err(
            "The old configuration is not stored here; `tfhop verify --base GIT_REF` takes it from git.".into()
        ));
    };
    let hops = context.old.hops.get(&target.root).map_or(&[][..], Vec::as_slice);
    let prepared = on_old_providers(context.project, target.root, old, hops)
        .map_err(Error::at(&target.dir))
        .and_then(|code| Ok((Rehearsal::new(context.project, target, &code, "baseline")?, code)));
    let (mut rehearsal, code) = match prepared {
        Ok(prepared) => prepared,
        Err(error) => return Ok(Err(error.to_string())),
    };
    Ok(match rehearsal.prepare(&code, Some(state)).and_then(|()| rehearsal.plan(&[])) {
        Err(Error::Interrupted) => return Err(Error::Interrupted),
        Err(error) => Err(format!("On the old code, {}", rehearsal.explain(&error))),
        Ok(Planned { plan: Some(plan), errors }) if errors.is_empty() => {
            let lock = rehearsal.lock();
            let is_target =
                |entry: &&Entry| hops.iter().any(|hop| entry.is_any_of(&hop.addresses) && entry.version >= hop.to);
            let already_upgraded =
                lock.entries().find(is_target).map(|entry| format!("{} {}", entry.address, entry.version));
            Baseline::of(&plan).map(|baseline| Arc::new(Baseline { already_upgraded, ..baseline }))
        }
        Ok(Planned { plan, errors }) => {
            let mut secrets = Secrets::default();
            plan.iter().for_each(|plan| secrets.add_plan(plan));
            let first = errors.first().map(|error| describe(context.project, target, error)).unwrap_or_default();
            Err(format!("The plan of the old code fails: {}", secrets.scrub(&first)))
        }
    })
}

/// A module that expects provider aliases from its caller does not validate by itself.
fn with_aliases_configured(target: &Target, code: &Overlay) -> Overlay {
    let files = code.module_files(&target.dir).unwrap_or_default();
    let documents: Vec<_> = files.iter().filter_map(|(_, bytes)| crate::hcl::Document::parse(bytes).ok()).collect();
    let blocks = |name| documents.iter().flat_map(move |document| document.body.blocks(name));
    let required = blocks("terraform").flat_map(|block| block.body.blocks("required_providers"));
    let lists =
        required.flat_map(|block| &block.body.items).filter_map(|item| item.value()?.entry("configuration_aliases"));
    let mut text = String::new();
    for (provider, alias) in lists.flat_map(|list| list.children()).filter_map(|alias| alias.text().split_once('.')) {
        let is_it = |block: &crate::hcl::Block| {
            block.label(0) == provider
                && block.body.value("alias").and_then(|name| name.as_string()).as_deref() == Some(alias)
        };
        if !blocks("provider").any(is_it) {
            text += &format!("provider \"{provider}\" {{\n  alias = \"{alias}\"\n}}\n");
        }
    }
    let mut code = code.clone();
    code.0.extend((!text.is_empty()).then(|| (target.dir.join("tfhop-aliases.tf"), Some(text.into_bytes().into()))));
    code
}
