//! Turns the text of a pack's files into checked rules.
//!
//! `read` parses TOML into the entries of `format`. `entry` expands each entry into rules, with `operation` for the
//! keys of its operation and `expression` for the HCL in them. `conflict` then compares the rules with each other.

pub mod call;
mod conflict;
mod entry;
pub mod expression;
pub mod format;
pub mod header;
pub mod operation;
pub mod read;
mod regroup;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use semver::Version;

use self::format::GroupEntry;
use self::read::{Entries, Located};
use super::{Origin, Pack, Problem, Rule};
use crate::model::is_plain_name;

/// A rule file's text. Rules of a higher layer replace those of a lower one that have the same id.
pub struct RuleText<'a> {
    pub file: &'a str,
    pub text: String,
    /// 0 for embedded files.
    pub layer: usize,
}

/// What an entry needs to know of its pack.
struct Context<'a> {
    provider: &'a str,
    major: u64,
    guide: Option<&'a str>,
    groups: &'a BTreeMap<&'a str, &'a Located<GroupEntry>>,
    /// Whether to look inside expressions. Tests do that for embedded packs, so that each run need not.
    thorough: bool,
}

impl Context<'_> {
    fn is_module(&self) -> bool {
        super::is_module(self.provider)
    }
}

/// Adds the valid entries of `files` to `pack`, and returns the problems of the others.
pub fn fill(pack: &mut Pack, provider: &str, files: &[RuleText], thorough: bool) -> Vec<Problem> {
    let entries: Vec<Entries> = files.iter().map(|file| read::rule_file(file.file, &file.text)).collect();
    let mut problems: Vec<Problem> = entries.iter().flat_map(|file| file.problems.clone()).collect();

    let (mut groups, mut seen) = (BTreeMap::new(), HashMap::new());
    for (file, entries) in files.iter().zip(&entries) {
        for group in &entries.groups {
            let name = group.value.name.as_str();
            groups.insert(name, group);
            if let Some(first) = seen.insert((file.layer, name), &group.origin) {
                problems.push(group.origin.problem(format!("group `{name}` is also at {first}"), "rename one"));
            }
        }
        let filling = entries.drift.iter().filter(|entry| entry.value.fills.is_some() || entry.value.outputs);
        problems.extend(filling.map(|entry| entry.at("fills").problem("drift is never excused", "use [[harmless]]")));
        for (written, reasons) in [(&entries.harmless, &mut pack.harmless), (&entries.drift, &mut pack.drift)] {
            for found in written.iter().map(entry::reasons) {
                match found {
                    Ok(found) => reasons.extend(found),
                    Err(problem) => problems.push(problem),
                }
            }
        }
    }

    let context = Context { provider, major: pack.major, guide: pack.guide.as_deref(), groups: &groups, thorough };
    let mut layers: BTreeMap<usize, Vec<Rule>> = BTreeMap::new();
    for (file, entries) in files.iter().zip(&entries) {
        for written in &entries.rules {
            match entry::rules(written, &context) {
                Ok(rules) => layers.entry(file.layer).or_default().extend(rules),
                Err(problem) => problems.push(problem),
            }
        }
    }
    for (layer, rules) in layers {
        if thorough || layer > 0 {
            problems.extend(conflict::duplicates(&rules));
        }
        overlay(&mut pack.rules, rules);
    }
    if thorough {
        problems.extend(conflict::unreachable(&pack.rules));
    }
    problems.sort();
    problems.dedup_by(|a, b| a.origin == b.origin && a.suggestion == b.suggestion);
    problems
}

/// Adds the rules of `layer`. Each takes the place of a rule with the same id, if there is one.
fn overlay(rules: &mut Vec<Arc<Rule>>, layer: Vec<Rule>) {
    let places: HashMap<_, usize> = rules.iter().enumerate().map(|(at, rule)| (rule.id.clone(), at)).collect();
    for rule in layer {
        match places.get(&rule.id) {
            Some(&at) => rules[at] = Arc::new(rule),
            None => rules.push(Arc::new(rule)),
        }
    }
}

pub fn check_format(format: i64, at: &Origin) -> Result<(), Problem> {
    if format == 1 {
        return Ok(());
    }
    let message = format!("this file is in format {format}, and this tfhop reads only format 1");
    Err(at.problem(message, "install a newer tfhop, or use rules written for this one"))
}

pub fn parse_version(text: &str, at: &Origin) -> Result<Version, Problem> {
    Version::parse(text)
        .map_err(|_| at.problem(format!("`{text}` is not a version"), "write all three parts: \"4.0.0\""))
}

pub fn is_web_address(text: &str) -> bool {
    (text.starts_with("https://") || text.starts_with("http://")) && !text.contains(char::is_whitespace)
}

/// Terraform finds a type's provider by the word before its first underscore.
fn is_type_of(provider: &str, name: &str) -> bool {
    is_plain_name(name) && name.split('_').next() == provider.split('-').next()
}

/// Whether `name` can be the directory of a submodule. It is written into a `source`, and must stay in the package.
fn is_submodule(name: &str) -> bool {
    let is_part = |part: &str| {
        !part.is_empty()
            && !part.starts_with('.')
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
    };
    name == crate::schema::interface::ROOT || name.split('/').all(is_part)
}
