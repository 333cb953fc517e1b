//! Decides whether a target is planned, only validated, or fails for want of its state.

use super::context::VerifyContext;
use crate::hcl::{Block, Document};
use crate::model::provider_address::short;
use crate::model::{Level, RootResult};
use crate::plan_diff::recorded_steps::RecordedSteps;
use crate::project::unit::UnitSource;
use crate::rehearse::Target;
use crate::terraform::{Error, State};

const VALIDATE_ONLY: &str = "--validate-only was given";

/// Whether the user asked for no plan. Reports of every version say so only in this note.
pub fn was_validate_only(result: &RootResult) -> bool {
    result.level == Level::Validate && result.notes.iter().any(|note| note.contains(VALIDATE_ONLY))
}

pub enum Approach<'a> {
    Plan(&'a State),
    /// Says why no plan is made.
    Validate(&'static str),
    /// Names the dependencies whose outputs are mocked. The code is validated, but a plan would prove nothing.
    Mocked(Vec<String>),
    /// Says what is wrong with the state.
    Fail(String),
}

impl<'a> Approach<'a> {
    pub fn choose(context: VerifyContext, target: &'a Target, recorded: &RecordedSteps) -> Result<Self, Error> {
        let is_root = context.project.modules[target.root].is_root;
        let readings = target.launcher.iter().flat_map(|launcher| &launcher.readings);
        let mocked = readings.filter(|reading| reading.is_mocked).map(|reading| context.project.relative(&reading.dir));
        let mocked = Vec::from_iter(mocked.map(|name| format!("`{name}`")));
        if let Some(provider) = overridden_provider(context, target) {
            return Ok(Self::Fail(format!(
                "`dev_overrides` in the CLI configuration replaces {provider}, so Terraform would run that build in \
                 place of both versions. Take the entry out, or point TF_CLI_CONFIG_FILE at a file without it."
            )));
        }
        Ok(match &target.pulled {
            _ if context.setup.validate_only => Self::Validate(VALIDATE_ONLY),
            _ if !is_root && was_root(context, target) => Self::Fail(
                "This directory had a backend or a state before, and has none now, so an apply would start from \
                 nothing."
                    .to_owned(),
            ),
            _ if !is_root => Self::Validate("this is a reusable module, with no state of its own"),
            Err(error) => Self::Fail(format!("The state could not be read: {error}")),
            Ok(_) if !mocked.is_empty() => Self::Mocked(mocked),
            Ok(Some(state)) if !state.is_empty() => Self::Plan(state),
            Ok(state) => match why_state_is_expected(context, target, recorded)? {
                Some(why) => Self::Fail(why),
                None => state.as_ref().map_or(Self::Validate("this root has no state"), Self::Plan),
            },
        })
    }
}

fn overridden_provider(context: VerifyContext, target: &Target) -> Option<String> {
    let is_upgraded =
        |name: &String| context.hops(target).iter().any(|hop| hop.addresses.iter().any(|a| a == short(name)));
    target.cli_config().dev_overrides.into_iter().find(is_upgraded)
}

/// Whether the directory had a backend or a state before the upgrade.
fn was_root(VerifyContext { old, .. }: VerifyContext, target: &Target) -> bool {
    let files = old.code().into_iter().flat_map(|code| &code.0).filter(|(path, _)| path.parent() == Some(&target.dir));
    let mut documents = files.filter_map(|(_, bytes)| Document::parse(bytes.as_deref()?).ok());
    let has_backend =
        |settings: &Block| ["backend", "cloud"].iter().any(|name| settings.body.blocks(name).next().is_some());
    old.had_state.contains(&target.name) || documents.any(|document| document.body.blocks("terraform").any(has_backend))
}

/// The error for a state that is empty but should not be. A mistyped key or workspace yields an empty state, and a plan
/// against that would show no harm.
fn why_state_is_expected(
    context: VerifyContext,
    target: &Target,
    recorded: &RecordedSteps,
) -> Result<Option<String>, Error> {
    let files = context.project.below(target.root).into_iter().flat_map(|id| &context.project.modules[id].files);
    let mut documents = files.filter_map(|file| file.document().ok());
    let unit = context.project.modules[target.root].unit_of(&target.deployment);
    let is_unread = unit.is_some_and(|unit| matches!(unit.source, UnitSource::Remote | UnitSource::Unknown));
    if !is_unread && !documents.any(|document| document.body.blocks("resource").next().is_some()) {
        return Ok(None);
    }
    let others = target.other_workspaces(context.targets)?;
    let is_expected = target.state().is_some()
        || target.backend.as_ref().is_some_and(|backend| backend.expects_state(&target.workspace))
        || !recorded.states.is_empty()
        || context.old.had_state.contains(&target.name)
        || !others.is_empty();
    let elsewhere = match others.is_empty() {
        true => String::new(),
        false => format!(" These workspaces hold some: {}.", others.join(", ")),
    };
    Ok(is_expected.then(|| {
        format!(
            "The state of workspace `{}` is missing or empty, but the code declares resources.{elsewhere} Check \
                 --backend-config and --workspace; if nothing is deployed yet, use --validate-only.{}",
            target.workspace,
            target.backend.as_ref().filter(|_| others.is_empty()).map(|one| one.creation_warning()).unwrap_or_default()
        )
    }))
}
