//! A Terraform that is newer than the one that wrote the state, or too old for the code and its steps.

use semver::Version;

use super::CheckContext;
use crate::hcl::{Block, Document};
use crate::model::{Constraint, Finding, Kind};
use crate::project::Ownership;
use crate::steps::{Dialect, Feature};

pub fn check(context: &CheckContext) -> Vec<Finding> {
    newer_than_state(context).into_iter().chain(unfit_for_code(context)).collect()
}

/// Only a state file says which version wrote it: `state pull` reports the running one.
fn newer_than_state(context: &CheckContext) -> Option<Finding> {
    let (target, binary) = (context.target, &context.target.terraform);
    target.backend.as_ref()?.local_file(&target.workspace)?;
    let state = target.state()?;
    let wrote = Version::parse(&state.terraform_version).ok()?;
    let sources: Vec<_> = state.resources.iter().filter_map(|resource| resource.provider_source()).collect();
    let is_other_flavor = |source: &String| {
        crate::model::provider_address::short(source) != source && !source.starts_with(binary.registry())
    };
    if (binary.version.major, binary.version.minor) <= (wrote.major, wrote.minor) || sources.iter().any(is_other_flavor)
    {
        return None;
    }
    let otherwise = match wrote < Version::new(0, 13, 0) {
        true => "Newer versions cannot read its provider addresses: run `terraform apply` with 0.13 first".to_owned(),
        false => format!("or move everyone first, with {}", context.command("apply -refresh-only")),
    };
    let message = format!(
        "This is {binary}, and {} was written by {wrote}. The next apply restamps it, which older versions may refuse, \
         and the steps would be written for the newer one. Use that version with `--terraform PATH`{} {otherwise}.",
        context.state_name(),
        if wrote < Version::new(0, 13, 0) { "." } else { "," },
    );
    Some(context.finding(
        "newer-binary",
        Kind::Manual,
        CheckContext::setting(context.root(), &["required_version"]),
        message,
    ))
}

/// The highest need is the only one worth naming.
fn unfit_for_code(context: &CheckContext) -> Vec<Finding> {
    let (binary, mut findings) = (&context.target.terraform, Vec::new());
    let dialect = Dialect::of(binary);
    let mut lacking = Vec::new();
    for (_, module) in context.modules() {
        for (path, bytes) in context.code.module_files(&module.dir).unwrap_or_default() {
            let loaded = module
                .files
                .iter()
                .find(|file| file.bytes == bytes)
                .map(|file| file.document().cloned().map_err(Clone::clone));
            let Ok(document) = loaded.unwrap_or_else(|| Document::parse(&bytes)) else { continue };
            let spot = |id, address: &str| (context.project.relative(&path), document.line(id), address.to_owned());
            for item in &document.body.items {
                let Some(block) = item.as_block() else { continue };
                let needed = feature(block).filter(|&feature| !dialect.has(feature));
                lacking.extend(needed.map(|feature| (dialect.first_with(feature), spot(item.id, block.ident()))));

                let Some(required) = block.body.get("required_version").filter(|_| block.ident() == "terraform") else {
                    continue;
                };
                let text = required.value().and_then(|value| value.as_string()).unwrap_or_default();
                if Constraint::parse(&text).is_ok_and(|constraint| !constraint.allows_terraform(&binary.version)) {
                    let owner =
                        if module.ownership == Ownership::Remote { "This downloaded module" } else { "The code" };
                    let message = format!(
                        "{owner} requires Terraform \"{text}\", and this is {binary}. Name a binary that fits with \
                         `--terraform PATH`."
                    );
                    findings.push(context.finding("old-binary", Kind::Manual, spot(required.id, "terraform"), message));
                }
            }
        }
    }
    if let Some((oldest, spot)) = lacking.into_iter().max_by_key(|(oldest, _)| oldest.version.clone()) {
        let message = format!(
            "This `{}` block needs {oldest}, and this is {binary}. Name a newer binary with `--terraform PATH`, or run \
             `tfhop undo` and upgrade again with `--steps commands`.",
            spot.2
        );
        findings.push(context.finding("old-binary", Kind::Manual, spot, message));
    }
    findings
}

fn feature(block: &Block) -> Option<Feature> {
    let body = &block.body;
    let type_of = |name| {
        let address: crate::model::Address = body.value(name)?.text().parse().ok()?;
        Some(address.type_name)
    };
    match block.ident() {
        "import" if body.get("for_each").is_none() && body.value("id")?.is_literal() => Some(Feature::Import),
        "import" => Some(Feature::ImportExpressions),
        "removed" if body.blocks("lifecycle").next().is_some() => Some(Feature::Removed),
        "moved" if type_of("from").zip(type_of("to")).is_some_and(|(from, to)| from != to) => {
            Some(Feature::MovedAcrossTypes)
        }
        "moved" => Some(Feature::Moved),
        _ => None,
    }
}
