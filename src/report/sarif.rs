//! SARIF 2.1.0, for code scanning.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Report;
use super::outline::{self, Category};
use crate::base::paths::joined;
use crate::model::{Attribution, Difference, Finding, Kind, RootResult, Verdict};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// GitHub refuses a run with more.
const MOST_RESULTS: usize = 25_000;

pub fn render(report: &Report) -> Value {
    let roots = &report.verification.roots;
    let differences: Vec<_> =
        roots.iter().flat_map(|root| root.differences.iter().filter_map(|d| as_finding(root, d))).collect();
    let mut findings = Vec::from_iter(report.findings.iter().chain(&differences));
    findings.sort_by_key(|finding| Reverse((kind(finding), finding.risk)));
    let dropped = findings.split_off(findings.len().min(MOST_RESULTS));
    let cut = dropped.first().map(|worst| {
        let what = if kind(worst) == Kind::Rewritten { "notes" } else { "results, the least serious ones," };
        let text = format!(
            "{} {what} were left out to stay within {MOST_RESULTS} results. The HTML and JSON reports have everything.",
            dropped.len()
        );
        json!({"level": "warning", "message": {"text": text}})
    });
    let mut rules = BTreeMap::new();
    for finding in &findings {
        rules.entry(&finding.rule).or_insert_with(|| {
            let mut rule = json!({"id": finding.rule, "shortDescription": {"text": finding.rule}});
            if let Some(url) = outline::guide(finding) {
                rule["helpUri"] = url.into();
            }
            rule
        });
    }
    let result = |finding: &Finding| {
        let level = match kind(finding) {
            Kind::Rewritten => "note",
            Kind::Review => "warning",
            Kind::Manual => "error",
        };
        let path = joined(report.directory.as_deref(), &finding.file);
        json!({
            "ruleId": finding.rule,
            "level": level,
            "properties": {"risk": finding.risk},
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
                "toolExecutionNotifications": failures.chain(unplanned).chain(cut).collect::<Vec<_>>(),
            }],
            "results": findings.into_iter().map(result).collect::<Vec<_>>(),
            "properties": {
                "level": report.verification.level,
                "verdict": report.verification.verdict,
                "headline": outline::headline(report),
                "summary": Vec::from_iter(outline::summary(report).iter().map(outline::unmarked)),
                "planned": planned,
                "notPlanned": not_planned,
            },
        }],
    })
}

/// A doubt that the plan has settled is as much a note as an edit is.
fn kind(finding: &Finding) -> Kind {
    if Category::of(finding) == Category::Settled { Kind::Rewritten } else { finding.kind }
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
    let finding =
        Finding::new(&format!("tfhop/plan-{action}"), kind, file, line.unwrap_or(1), address, message.trim_end());
    Some(finding.risking(difference.risk()))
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
