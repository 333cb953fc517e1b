//! A Terraform that is too old for the code and its steps.

use super::context::CheckContext;
use crate::hcl::{Block, Document};
use crate::model::{Address, Constraint, Finding, Kind};
use crate::project::Ownership;
use crate::steps::{Dialect, Feature};

pub fn check(context: &CheckContext) -> Vec<Finding> {
    let (binary, mut findings) = (&context.target.terraform, Vec::new());
    let dialect = Dialect::of(binary);
    let mut lacking = Vec::new();
    for module in context.modules() {
        for (path, bytes) in context.code.module_files(&module.dir).unwrap_or_default() {
            // Only the loaded files have a view of JSON syntax. Those that an upgrade has changed are parsed here.
            let loaded = module.files.iter().find(|file| file.bytes == bytes);
            let loaded = loaded.map(|file| file.document().cloned().map_err(Clone::clone));
            let Ok(document) = loaded.unwrap_or_else(|| Document::parse(&bytes)) else { continue };
            let place = |id, address: &str| (context.project.relative(&path), document.line(id), address.to_owned());
            for item in &document.body.items {
                let Some(block) = item.as_block() else { continue };
                let needed = feature(block).filter(|&feature| !dialect.has(feature));
                lacking.extend(needed.map(|feature| (dialect.first_with(feature), place(item.id, block.ident()))));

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
                    findings.push(context.finding(
                        "old-binary",
                        Kind::Manual,
                        place(required.id, "terraform"),
                        message,
                    ));
                }
            }
        }
    }
    // Only the block that needs the newest version is named.
    if let Some((oldest, place)) = lacking.into_iter().max_by_key(|(oldest, _)| oldest.version.clone()) {
        let message = format!(
            "This `{}` block needs {oldest}, and this is {binary}. Name a newer binary with `--terraform PATH`, or run \
             `tfhop undo` and upgrade again with `--steps commands`.",
            place.2
        );
        findings.push(context.finding("old-binary", Kind::Manual, place, message));
    }
    findings
}

/// What a binary must support to run this block, if it is a state step.
fn feature(block: &Block) -> Option<Feature> {
    let body = &block.body;
    let type_of = |name| Some(body.value(name)?.text().parse::<Address>().ok()?.type_name);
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
