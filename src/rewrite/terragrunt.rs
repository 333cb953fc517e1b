//! Provider pins inside Terragrunt's `generate` blocks, which are text to Terraform and so are not edited.

use std::sync::LazyLock;

use regex::Regex;

use crate::model::{Constraint, Finding, Kind};
use crate::project::SourceFile;
use crate::rules::Hop;

const RULE: &str = "tfhop/terragrunt";

/// The text holds Terragrunt's own interpolations, so it need not parse as HCL.
static PIN: LazyLock<Regex> = LazyLock::new(|| {
    let entry = r#"(?:([\w-]+)\s*=|provider\s+"([\w-]+)")\s*\{((?:[^{}]|\$?\{[^{}]*\})*)\}"#;
    Regex::new(entry).expect("the pattern is valid")
});
static SETTING: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"\b(source|version)\s*=\s*"([^"\n]*)""#).expect("the pattern is valid"));

pub fn check(file: &SourceFile, hop: &Hop) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (_, _, block) in file.blocks().filter(|(_, _, block)| block.ident() == "generate") {
        let Some((item, contents)) = block.body.get("contents").and_then(|item| Some((item, item.value()?))) else {
            continue;
        };
        let text = contents.as_string().unwrap_or_else(|| contents.to_string());
        for entry in PIN.captures_iter(&text) {
            let setting = |name: &str| {
                SETTING.captures_iter(&entry[3]).find(|pair| pair[1] == *name).map(|pair| pair[2].to_lowercase())
            };
            let local_name = entry.get(1).or(entry.get(2)).map_or("", |name| name.as_str());
            let source = setting("source").unwrap_or_else(|| format!("hashicorp/{local_name}"));
            let is_ours = hop
                .provider
                .addresses
                .iter()
                .any(|address| source == *address || source.ends_with(&format!("/{address}")));
            let Some(pin) = setting("version").filter(|_| is_ours) else { continue };
            let kind = match Constraint::parse(&pin) {
                Ok(constraint) if constraint.allows(&hop.to) => continue,
                Ok(_) => Kind::Manual,
                Err(_) => Kind::Review,
            };
            let below = if contents.as_string().is_some() {
                0
            } else {
                text[..entry.get_match().start()].matches('\n').count()
            };
            let message = format!(
                "This generated code pins {} to `{pin}`. Make it allow {}, and upgrade any provider settings in it by hand.",
                hop.provider.name, hop.to
            );
            findings.push(Finding::new(
                RULE,
                kind,
                &file.name,
                file.line(item) + below,
                &format!("generate.{}", block.label(0)),
                message,
            ));
        }
    }
    findings
}
