//! The verification of one target, kept from round to round so that nothing runs twice.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::approach::Approach;
use super::baseline::{BaselineResult, plan_baseline};
use super::context::VerifyContext;
use super::round_result::RoundResult;
use crate::base::text::listed;
use crate::doctor::{self, CheckContext, Goal};
use crate::model::{Kind, Level, OutputsRead, RootResult, Verdict, VersionSpec};
use crate::plan_diff::Candidate;
use crate::plan_diff::recorded_steps::RecordedSteps;
use crate::project::lockfile::LOCK_FILE;
use crate::project::{Overlay, record};
use crate::rehearse::{
    Planned, Reading, Rehearsal, STACK_BYTES, Target, VersionChange, own_modules, with_aliases_configured,
};
use crate::terraform::state_edit::edit_state;
use crate::terraform::{Diagnostic, Error, State};

pub struct TargetVerifier<'a> {
    context: VerifyContext<'a>,
    target: &'a Target,
    /// Planned in the first round that needs it.
    baseline: Option<BaselineResult>,
    /// Kept while another round may need it.
    pub rehearsal: Option<Rehearsal>,
    /// The last round, with the digest of the code that it verified.
    last: Option<(u64, Arc<RoundResult>)>,
}

impl<'a> TargetVerifier<'a> {
    pub fn new(context: VerifyContext<'a>, target: &'a Target) -> Self {
        Self { context, target, baseline: None, rehearsal: None, last: None }
    }

    /// Verifies the candidate, unless this target's code is the same as in the last round. Fails only on Ctrl-C; any
    /// other error is in the result.
    pub fn run_round(&mut self, candidate: &Candidate) -> Result<Arc<RoundResult>, Error> {
        let digest = self.digest(&candidate.code);
        if let Some((_, round)) = self.last.as_ref().filter(|(last, _)| *last == digest) {
            return Ok(round.clone());
        }
        let Target { name, label, terraform, secrets, .. } = self.target;
        let result = RootResult {
            root: name.clone(),
            label: label.clone(),
            verdict: Verdict::Failed,
            terraform: Some(terraform.to_string()),
            repair_rounds: self.last.as_ref().map_or(0, |(_, round)| round.result.repair_rounds + 1),
            dependencies: self.outputs_read(),
            ..RootResult::default()
        };
        let mut round = RoundResult { result, secrets: secrets.clone(), ..RoundResult::default() };
        match self.verify(candidate, &mut round) {
            Ok(()) => {}
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            Err(error) => {
                let text = self.rehearsal.as_ref().map_or_else(|| error.to_string(), |used| used.explain(&error));
                round.result.errors.push(round.secrets.scrub(&text));
            }
        }
        if round.repair_candidates.is_empty() && round.errors.is_empty() {
            self.rehearsal = None;
        }
        let round = Arc::new(round);
        self.last = Some((digest, round.clone()));
        Ok(round)
    }

    fn verify(&mut self, candidate: &Candidate, round: &mut RoundResult) -> Result<(), Error> {
        round.recorded = RecordedSteps::read(self.context.project, self.target.root, &candidate.code)
            .map_err(|why| Error::unusable("The record", why))?;
        round.result.notes = self.diagnose(&candidate.code, round);
        match Approach::choose(self.context, self.target, &round.recorded)? {
            Approach::Plan(state) => self.plan(candidate, state, round)?,
            Approach::Validate(why) => self.validate(&candidate.code, why, round)?,
            Approach::Mocked(units) => {
                let why = format!(
                    "`mock_outputs` stand in for outputs of {}, and a plan on them proves nothing",
                    listed(&units, 3)
                );
                self.validate(&candidate.code, &why, round)?;
                round.result.verdict = round.result.verdict.max(Verdict::NotRun);
            }
            Approach::Fail(why) => round.result.errors.push(why),
        }
        Ok(())
    }

    fn outputs_read(&self) -> Vec<OutputsRead> {
        let readings = self.target.launcher.iter().flat_map(|launcher| &launcher.readings);
        let read = |reading: &Reading| OutputsRead {
            root: self.context.project.relative(&reading.dir),
            outputs: reading.outputs.clone(),
        };
        readings.map(read).collect()
    }

    /// The doctor's quick checks. They explain a failure, or warn of one that the user's own run would meet.
    fn diagnose(&self, code: &Overlay, round: &RoundResult) -> Vec<String> {
        let (VerifyContext { project, retired, .. }, target) = (self.context, self.target);
        let goal = |hop: &VersionChange| Goal {
            addresses: hop.addresses.clone(),
            to: VersionSpec::Exact(hop.to.clone()),
            is_ahead: false,
        };
        let goals: Vec<_> = self.context.hops(target).iter().map(goal).collect();
        let edits = round.steps(target).map_or(&[][..], |steps| &steps.edits);
        let problems = doctor::quick_checks(&CheckContext { project, target, code, goals: &goals, edits, retired });
        let problems = problems.into_iter().filter(|finding| finding.kind == Kind::Manual);
        problems.map(|finding| format!("{}:{}: {}", finding.file, finding.line, finding.message)).collect()
    }

    fn rehearsal(&mut self, code: &Overlay, state: Option<&State>) -> Result<&mut Rehearsal, Error> {
        let rehearsal = match &mut self.rehearsal {
            Some(kept) => kept,
            empty => empty.insert(Rehearsal::new(self.context.project, self.target, code, "upgraded")?),
        };
        rehearsal.prepare(code, state)?;
        Ok(rehearsal)
    }

    fn validate(&mut self, code: &Overlay, why: &str, round: &mut RoundResult) -> Result<(), Error> {
        round.result.level = Level::Validate;
        round.result.notes.push(format!("No plan was made, because {why}."));
        let code = with_aliases_configured(&self.target.dir, code);
        let rehearsal = self.rehearsal(&code, None)?;
        round.lock = Some(rehearsal.lock.clone());
        round.secrets.extend(&rehearsal.session.secrets);
        let errors: Vec<_> = rehearsal.session.validate()?.into_iter().filter(Diagnostic::is_error).collect();
        round.report_errors(self.context, self.target, &errors);
        round.result.verdict = if errors.is_empty() { Verdict::Clean } else { Verdict::Failed };
        Ok(())
    }

    fn plan(&mut self, candidate: &Candidate, state: &State, round: &mut RoundResult) -> Result<(), Error> {
        let (context, target) = (self.context, self.target);
        round.result.level = Level::Plan;
        // The baseline is planned at the same time as the new code.
        let needs_baseline = self.baseline.is_none();
        let planned = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
            let baseline = needs_baseline.then(|| thread.spawn_scoped(scope, || plan_baseline(context, target, state)));
            let planned = self.plan_new(&candidate.code, state.clone(), round);
            if let Some(thread) = baseline {
                let joined = thread.map_err(Error::at(&target.dir))?.join();
                self.baseline = Some(joined.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?);
            }
            planned
        });
        round.baseline = self.baseline.clone().and_then(Result::ok);
        round.result.baseline = round.baseline.is_some();
        round.baseline.iter().for_each(|baseline| round.secrets.extend(&baseline.secrets));
        if let Ok(Planned { plan: Some(plan), .. }) = &planned {
            round.secrets.add_plan(plan);
        }
        if let Some(Err(why)) = &self.baseline {
            let why = round.secrets.scrub(why);
            round.result.notes.push(format!("There is no baseline, so every difference counts. {why}"));
        }

        round.add_plan(context, target, candidate, planned?);
        self.rehearsal.iter().for_each(|rehearsal| round.trace_inputs(context, candidate, &rehearsal.session));
        Ok(())
    }

    /// Makes the recorded state edits and scripted imports on the copy of the state, and plans the new code.
    fn plan_new(&mut self, code: &Overlay, mut state: State, round: &mut RoundResult) -> Result<Planned, Error> {
        let steps = round.steps(self.target).cloned();
        if let Some(steps) = &steps {
            edit_state(&mut state, &steps.edits);
        }
        let rehearsal = self.rehearsal(code, Some(&state))?;
        round.lock = Some(rehearsal.lock.clone());
        round.secrets.extend(&rehearsal.session.secrets);
        if let Some(mut script) = steps.filter(|steps| steps.scripted) {
            let present: HashSet<_> =
                state.resources.iter().flat_map(|r| r.instances.iter().map(|one| r.address(one.key()))).collect();
            script.imports.retain(|import| !present.contains(&import.to));
            rehearsal.run_imports(&script.imports)?;
        }
        rehearsal.plan(&[])
    }

    /// A digest of everything that a round can change for this target.
    fn digest(&self, code: &Overlay) -> u64 {
        let mut hasher = DefaultHasher::new();
        for module in own_modules(self.context.project, self.target.root) {
            code.module_files(&module.dir).ok().hash(&mut hasher);
            [LOCK_FILE, record::FILE_NAME].map(|name| code.read(&module.dir.join(name)).ok()).hash(&mut hasher);
        }
        let unit = self.context.project.modules[self.target.root].unit_of(&self.target.deployment);
        unit.iter().flat_map(|unit| &unit.reads).for_each(|path| code.0.get(path).hash(&mut hasher));
        hasher.finish()
    }
}
