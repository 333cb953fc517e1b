//! SARIF 2.1.0, for code scanning.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Report, outline};
use crate::base::paths::joined;
use crate::model::{Attribution, Difference, Finding, Kind, RootResult, Verdict};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub fn render(report: &Report) -> Value {
    let roots = &report.verification.roots;
    let differences: Vec<_> =
        roots.iter().flat_map(|root| root.differences.iter().filter_map(|d| as_finding(root, d))).collect();
    let findings = report.findings.iter().chain(&differences);
    let mut rules = BTreeMap::new();
    for finding in findings.clone() {
        rules.entry(&finding.rule).or_insert_with(|| {
            let mut rule = json!({"id": finding.rule, "shortDescription": {"text": finding.rule}});
            if let Some(url) = outline::guide(finding) {
                rule["helpUri"] = url.into();
            }
            rule
        });
    }
    let result = |finding: &Finding| {
        let level = match finding.kind {
            Kind::Rewritten => "note",
            Kind::Review => "warning",
            Kind::Manual => "error",
        };
        let path = joined(report.directory.as_deref(), &finding.file);
        json!({
            "ruleId": finding.rule,
            "level": level,
            "message": {"text": message(&finding.message)},
            "locations": [{
                "physicalLocation": {
                    "artifactLocation": {"uri": uri(&path), "uriBaseId": "%SRCROOT%"},
                    "region": {"startLine": finding.line.max(1)},
                },
                "logicalLocations": [{"fullyQualifiedName": finding.address}],
            }],
        })
    };
    let failure = |root: &RootResult, error: &String| {
        let text = message(&format!("{}: {error}", root.label));
        json!({"level": "error", "message": {"text": text}})
    };
    let failures = roots.iter().flat_map(|root| root.errors.iter().map(|error| failure(root, error)));
    let unplanned = report.unplanned.iter().map(|other| {
        let text = message(&format!("{}: not planned. {}", other.label, other.reason));
        json!({"level": if other.narrowed { "note" } else { "error" }, "message": {"text": text}})
    });
    let (planned, not_planned) = report.coverage();
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "tfhop",
                "semanticVersion": env!("CARGO_PKG_VERSION"),
                "rules": rules.into_values().collect::<Vec<_>>(),
            }},
            "invocations": [{
                "executionSuccessful": roots.iter().all(|root| root.verdict != Verdict::Failed),
                "exitCode": report.status() as u8,
                "toolExecutionNotifications": failures.chain(unplanned).collect::<Vec<_>>(),
            }],
            "results": findings.map(result).collect::<Vec<_>>(),
            "properties": {
                "level": report.verification.level,
                "verdict": report.verification.verdict,
                "headline": outline::headline(report),
                "planned": planned,
                "notPlanned": not_planned,
            },
        }],
    })
}

/// A plan difference that a reviewer must see, as a finding.
fn as_finding(root: &RootResult, difference: &Difference) -> Option<Finding> {
    let kind = match difference.attribution {
        _ if difference.action.destroys() => Kind::Manual,
        Attribution::Upgrade => Kind::Manual,
        Attribution::Step => return None,
        _ => Kind::Review,
    };
    let Difference { address, path, reason, file, line, .. } = difference;
    let (action, cause) = (outline::json_name(difference.action), outline::json_name(difference.attribution));
    let path = path.as_ref().map_or(String::new(), |path| format!(" ({path})"));
    let reason = reason.as_deref().unwrap_or_default();
    let message = format!("The plan of {} would {action} {address}{path}. Cause: {cause}. {reason}", root.label);
    let file = file.as_ref().unwrap_or(&root.root);
    Some(Finding::new(&format!("tfhop/plan-{action}"), kind, file, line.unwrap_or(1), address, message.trim_end()))
}

/// Escapes a message, in which SARIF reads brackets as links and braces as placeholders.
fn message(text: &str) -> String {
    text.replace('\\', r"\\").replace('[', r"\[").replace(']', r"\]").replace('{', "{{").replace('}', "}}")
}

fn uri(path: &str) -> String {
    let encode = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-._~/".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    path.bytes().map(encode).collect()
}
