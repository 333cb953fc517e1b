//! What `init` or `validate` refuses, from running both on a private copy.

use super::context::CheckContext;
use crate::base::error::Result;
use crate::model::{Finding, Kind};
use crate::rehearse::{Rehearsal, describe_problem, locate_diagnostic, with_aliases_configured};
use crate::terraform::{Diagnostic, Error};

pub fn check(context: &CheckContext) -> Result<Vec<Finding>> {
    let CheckContext { project, target, code, .. } = context;
    let code = with_aliases_configured(&target.dir, code);
    let mut rehearsal = Rehearsal::new(project, target, &code, "validate")?;
    let finding = |place, message| context.finding("configuration", Kind::Manual, place, message);
    let diagnostics = match rehearsal.prepare(&code, None).and_then(|()| rehearsal.session.validate()) {
        Err(Error::Interrupted) => return Err(Error::Interrupted.into()),
        Err(error) => return Ok(vec![finding(context.at_setting(&[]), rehearsal.explain(&error))]),
        Ok(diagnostics) => diagnostics,
    };
    let at_source = |error: &Diagnostic| {
        let place = locate_diagnostic(project, target, error).map(|(file, line)| (file, line, String::new()));
        let message = format!("{} fails: {}", context.command("validate"), describe_problem(error));
        finding(place.unwrap_or_else(|| context.at_setting(&[])), rehearsal.session.secrets.scrub(&message))
    };
    Ok(diagnostics.iter().filter(|one| one.is_error()).map(at_source).collect())
}
