//! A file or a state that cannot be read, which hides things from the other checks.

use super::context::{CheckContext, Options};
use crate::base::error::Result;
use crate::model::{Finding, Kind};

pub fn check(context: &CheckContext, _: &Options) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for file in context.modules().flat_map(|module| &module.files) {
        if let Some(error) = file.error() {
            let message = format!("This file cannot be read: {error}. {} shows more.", context.command("validate"));
            let place = (file.name.clone(), error.line, String::new());
            findings.push(context.finding("syntax", Kind::Manual, place, message));
        }
    }
    if let Err(error) = &context.target.pulled {
        let message =
            format!("Could not read {}. Check the credentials and --backend-config: {error}", context.state_name());
        findings.push(context.finding("state", Kind::Manual, context.at_backend(), message));
    }
    Ok(findings)
}
