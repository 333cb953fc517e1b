//! Expands one entry of a file into its rules: one for each type and path that it lists.

use std::sync::Arc;

use semver::Version;

use super::format::{Names, ReasonEntry, RuleEntry};
use super::operation::{Keys, Keyword};
use super::read::Located;
use super::{Context, call, expression, is_web_address, parse_version};
use crate::hcl::Expr;
use crate::model::{AttributePath, Expect, ExpectedChange, Risk, is_plain_name};
use crate::rules::{Fill, Operation, Problem, Reason, Rule, suggest};
use crate::schema::{ChangeKind, Subject};

const TOP_LEVEL_ONLY: [&str; 12] = [
    "resource",
    "data",
    "provider",
    "module",
    "since",
    "deprecated",
    "removed",
    "draft",
    "retype",
    "extract",
    "dissolve",
    "fold",
];

pub(super) fn rules(entry: &Located<RuleEntry>, context: &Context) -> Result<Vec<Rule>, Problem> {
    let keys = Keys::new(entry, context)?;
    let written = &entry.value;
    let (since, deprecated, removed) = versions(entry, context.major)?;
    let blank = Rule::new(Subject::Resource, "", &since, entry.origin.clone(), Operation::Expect);
    let mut common = Rule { major: context.major, deprecated, removed, draft: written.draft, ..blank };
    read_shared_keys(&mut common, &keys)?;
    let suffix = match &written.name {
        Some(name) if name.is_empty() || name.contains(|c: char| !c.is_alphanumeric() && !"_-.".contains(c)) => {
            return Err(entry.at("name").problem(format!("`{name}` cannot end an id"), "use letters, digits, - and _"));
        }
        Some(name) => format!(":{name}"),
        None => String::new(),
    };
    let operations = keys.operations(Vec::new())?;
    let mut rules = Vec::new();
    let names = [&written.resource, &written.data, &written.provider, &written.module];
    for (subject, type_name, prefix) in targets(entry, names)? {
        if matches!(
            (keys.keyword, subject),
            (Keyword::Retype, Subject::Provider)
                | (Keyword::Extract | Keyword::Dissolve | Keyword::Fold, Subject::Data | Subject::Provider)
        ) {
            let message = format!("`{}` does not apply to a {} block", keys.keyword.name(), subject.keyword());
            return Err(entry.at(subject.keyword()).problem(message, "use `move` or `flag`"));
        }
        for operation in &operations {
            let operation = &call::prefixed(operation, &prefix, &entry.at("module"))?;
            let address = subject.address(&type_name, operation.path());
            let id = format!("{}/v{}/{address}{suffix}", context.provider, context.major);
            let mut rule = Rule { id, subject, type_name: type_name.clone(), ..common.clone() };
            rule.operation = match operation.new_type() {
                Some(_) => keys.operations(nested(&keys, &rule)?)?.remove(0),
                None => operation.clone(),
            };
            rules.push(rule.with_local());
        }
    }
    Ok(rules)
}

/// Sets what top-level and nested rules both have.
fn read_shared_keys(rule: &mut Rule, keys: &Keys) -> Result<(), Problem> {
    let (entry, written) = (keys.entry, &keys.entry.value);
    rule.origin = entry.origin.clone();
    rule.when = keys.optional("when", &written.when, &["old"])?;
    for (key, text, slot) in [
        ("note", &written.note, &mut rule.note),
        ("review", &written.review, &mut rule.review),
        ("manual", &written.manual, &mut rule.manual),
    ] {
        *slot = text.as_ref().map(|text| text.trim().to_owned());
        if slot.as_deref() == Some("") {
            return Err(entry.at(key).problem(format!("`{key}` is empty"), "write a sentence for the user"));
        }
    }
    match (written.guide.as_deref(), keys.context.guide) {
        (None, _) => {}
        (Some(anchor), Some(page)) if anchor.starts_with('#') => rule.guide = Some(format!("{page}{anchor}")),
        (Some(url), _) if is_web_address(url) => rule.guide = Some(url.to_owned()),
        (Some(other), _) => {
            let advice = "write a whole https URL, or `#anchor` with a `guide` in pack.toml";
            return Err(entry.at("guide").problem(format!("`{other}` is not a link"), advice));
        }
    }
    rule.security = written.security;
    rule.risk = written.risk.unwrap_or(if written.security { Risk::Exposure } else { Risk::Behaviour });
    rule.plan_shows =
        written.plan_shows.unwrap_or(written.set.is_some() && written.value.is_none() && written.r#as.is_none());
    rule.unchecked |= written.unchecked.is_some();
    for expect in &written.expect {
        check_expect(expect, keys)?;
    }
    rule.expect = written.expect.clone();
    Ok(())
}

fn check_expect(expect: &Expect, keys: &Keys) -> Result<(), Problem> {
    let is_about_whole = expect.only == Some(ExpectedChange::Created) && expect.path.is_empty();
    if !is_about_whole {
        keys.path("expect", &expect.path.dotted())?;
    }
    let is_literal = |text: &String| Expr::parse(text).is_ok_and(|value| value.is_literal());
    let (what, advice) = match (&expect.resource, expect.only) {
        (None, _) if keys.context.is_module() => ("`expect` needs `resource`", "name the resource inside the module"),
        (Some(_), _) | (_, Some(ExpectedChange::Created)) if !keys.context.is_module() => {
            ("only a module's pack can declare this for another resource", "name a `path` alone")
        }
        (_, Some(ExpectedChange::Created)) if !is_about_whole => ("a new resource has no `path`", "remove it"),
        (_, only) if only != Some(ExpectedChange::Json) && (expect.unordered || !expect.keys.is_empty()) => {
            ("`keys` and `unordered` are about JSON", "add `only = \"json\"`")
        }
        _ if !expect.after.iter().all(is_literal) => {
            ("`after` is not a literal", "a string needs its own quotes: '\"text\"'")
        }
        (resource, _) => return resource.iter().try_for_each(|text| keys.address("expect", text).map(drop)),
    };
    Err(keys.entry.at("expect").problem(what, advice))
}

/// The rules of `use` and `then`. Each starts as a copy of `parent`.
fn nested(keys: &Keys, parent: &Rule) -> Result<Vec<Arc<Rule>>, Problem> {
    let groups = keys.context.groups;
    let mut entries = Vec::new();
    for name in keys.entry.value.r#use.iter() {
        let group = groups.get(name.as_str()).ok_or_else(|| {
            let advice = suggest(name, groups.keys().copied(), "add a [[group]] with this name to the pack");
            keys.entry.at("use").problem(format!("there is no group `{name}`"), advice)
        })?;
        entries.extend(&group.then);
    }
    let mut rules = Vec::new();
    for entry in entries.into_iter().chain(&keys.entry.then) {
        if let Some(key) = TOP_LEVEL_ONLY.iter().find(|key| entry.has(key)) {
            let advice = "remove it: a nested rule edits its parent's block, at its parent's versions";
            return Err(entry.at(key).problem(format!("a nested rule cannot have `{key}`"), advice));
        }
        let keys = Keys::new(entry, keys.context)?;
        let mut rule = parent.clone();
        read_shared_keys(&mut rule, &keys)?;
        let operations = keys.operations(Vec::new())?;
        rules.extend(operations.into_iter().map(|operation| Arc::new(Rule { operation, ..rule.clone() }.with_local())));
    }
    Ok(rules)
}

/// `since`, `deprecated` and `removed`, with their defaults.
fn versions(entry: &Located<RuleEntry>, major: u64) -> Result<(Version, Version, Option<Version>), Problem> {
    let read = |key, text: &Option<String>| text.as_ref().map(|text| parse_version(text, &entry.at(key))).transpose();
    let first = Version::new(major, 0, 0);
    let removed = match entry.value.removed.as_deref() {
        Some("never") => None,
        _ => Some(read("removed", &entry.value.removed)?.unwrap_or_else(|| first.clone())),
    };
    let deprecated = read("deprecated", &entry.value.deprecated)?.or_else(|| removed.clone()).unwrap_or(first);
    let since = read("since", &entry.value.since)?.unwrap_or_else(|| deprecated.clone());
    if let Some(removed) = removed.as_ref().filter(|removed| deprecated > **removed) {
        let message = format!("`deprecated` ({deprecated}) is later than `removed` ({removed})");
        return Err(entry.at("deprecated").problem(message, "set `removed` to a later version, or to \"never\""));
    }
    if since > deprecated {
        let message = format!("`since` ({since}) is later than `deprecated` ({deprecated})");
        let advice = "the rule would write what the target lacks: set `deprecated` and `removed` no earlier";
        return Err(entry.at("since").problem(message, advice));
    }
    Ok((since, deprecated, removed))
}

/// The kinds and types of block that an entry names, each with what goes before its paths.
fn targets<T>(entry: &Located<T>, names: [&Names; 4]) -> Result<Vec<(Subject, String, AttributePath)>, Problem> {
    let subjects = Subject::ALL.into_iter().zip(names);
    let targets: Vec<_> = subjects.flat_map(|(subject, names)| names.iter().map(move |name| (subject, name))).collect();
    if targets.is_empty() {
        return Err(entry.origin.problem("this applies to nothing", "add `resource`, `data`, `provider` or `module`"));
    }
    let read = |(subject, name): (Subject, &String)| match subject {
        Subject::Module => call::target(name, &entry.at("module")).map(|(name, prefix)| (subject, name, prefix)),
        _ if is_plain_name(&name.replace('*', "x")) => Ok((subject, name.clone(), AttributePath::default())),
        _ => {
            let advice = "write a type's name alone; `*` is a wildcard";
            Err(entry.at(subject.keyword()).problem(format!("`{name}` is not a type"), advice))
        }
    };
    targets.into_iter().map(read).collect()
}

pub fn reasons(entry: &Located<ReasonEntry>) -> Result<Vec<Reason>, Problem> {
    let written = &entry.value;
    if written.reason.trim().is_empty() {
        return Err(entry.at("reason").problem("`reason` is empty", "say why no rule is needed"));
    }
    if let Some(kind) = written.change.iter().find(|kind| !ChangeKind::WORDS.contains(&kind.as_str())) {
        let advice = format!("write one of: {}", ChangeKind::WORDS.join(", "));
        return Err(entry.at("change").problem(format!("`{kind}` is not a kind of change"), advice));
    }
    let bad = |text| entry.at("path").problem(format!("`{text}` is not a path"), "write names joined by dots");
    let parse = if written.module.is_empty() { AttributePath::parse } else { AttributePath::parse_input };
    let mut paths: Vec<_> =
        written.path.iter().map(|text| parse(text).ok_or_else(|| bad(text))).collect::<Result<_, _>>()?;
    let fills = written.fills.as_deref().map(|text| fill(text, entry)).transpose()?;
    let when = premise(entry)?;
    if paths.is_empty() {
        paths.push(AttributePath::default());
    }
    let mut found = Vec::new();
    let names = [&written.resource, &written.data, &written.provider, &written.module];
    for (subject, type_name, prefix) in targets(entry, names)? {
        found.extend(paths.iter().map(|path| Reason {
            subject,
            type_name: type_name.clone(),
            path: [&prefix[..], path].concat().into(),
            kinds: written.change.to_vec(),
            fills: fills.clone(),
            in_outputs: written.outputs,
            when: when.clone(),
            text: written.reason.trim().to_owned(),
        }));
    }
    Ok(found)
}

fn premise(entry: &Located<ReasonEntry>) -> Result<Option<Expr>, Problem> {
    let (written, at) = (&entry.value, entry.at("when"));
    match &written.when {
        None if written.outputs => {
            let advice = "say how `new` follows from `old`, so that no other value passes";
            Err(entry.at("outputs").problem("`outputs` needs `when`", advice))
        }
        None => Ok(None),
        Some(_) if written.fills.is_none() && !written.outputs => {
            Err(at.problem("`when` narrows `fills` or `outputs`", "add one of them, or remove it"))
        }
        Some(code) => {
            let when = expression::parse(code, "when", entry)?;
            expression::check_premise(&when, &at).map(|()| Some(when))
        }
    }
}

fn fill(text: &str, entry: &Located<ReasonEntry>) -> Result<Fill, Problem> {
    let at = entry.at("fills");
    if entry.value.path.is_empty() || entry.value.resource.is_empty() {
        return Err(at.problem("`fills` is about one attribute of a resource", "add `resource` and `path`"));
    }
    let bad =
        |_| at.problem(format!("`{text}` is not a value"), "write a string in quotes, a number, a bool or `unknown`");
    match text {
        "unknown" => Ok(Fill::Unknown),
        _ => serde_json::from_str(text).map(Fill::Value).map_err(bad),
    }
}
