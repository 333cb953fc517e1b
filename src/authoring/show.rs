//! `tfhop rules show`: one rule, with its versions, its source, and what it makes of an example.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::sync::Arc;

use super::example::{Batch, Form, Versions, Writer, call, versions_for};
use super::fixture;
use super::list::Listed;
use super::trial::{self, Files, Trial};
use crate::base::error::{Error, Result};
use crate::hcl::Document;
use crate::rules::files::major_of;
use crate::rules::{Dependency, Library, Operation, Pack, PackSource, Rule, all_rules, closest, is_module};
use crate::schema::{SchemaSet, type_matches};
use crate::terraform::SchemaSource;

pub fn run(library: &Library, id: &str, source: &SchemaSource) -> Result<String> {
    let mut majors =
        id.match_indices("/v").filter(|(at, _)| id[at + 1..].split('/').next().and_then(major_of).is_some());
    let name = majors.next().map_or_else(|| id.split('/').next().unwrap_or(id), |(at, _)| &id[..at]);
    let unknown = || Error::new(format!("there is no rule `{id}`"));
    if name == "tfhop" {
        return Err(
            unknown().hint("Findings whose id starts with `tfhop/` come from tfhop itself, not from a rule file.")
        );
    }
    let summary =
        library.named(name).ok_or_else(|| unknown().hint("An id is PROVIDER/vN/TYPE.PATH: see `tfhop rules list`."))?;
    let provider = summary.load()?;
    let found = provider
        .packs
        .iter()
        .zip(&summary.packs)
        .find_map(|(pack, file)| Some((pack, file, pack.rules.iter().find(|rule| rule.id == id)?)));
    let Some((pack, file, rule)) = found else {
        let ids = || all_rules(&provider.packs).map(|rule| rule.id.as_str());
        let near = ids().find(|known| known.starts_with(id)).or_else(|| closest(id, ids()));
        return Err(
            unknown().hint(near.map_or("See `tfhop rules list`.".into(), |near| format!("Did you mean `{near}`?")))
        );
    };

    let removed = rule.removed.as_ref().map_or("keeps working".into(), |version| format!("ends with {version}"));
    let warns =
        (Some(&rule.deprecated) != rule.removed.as_ref()).then(|| format!("warns from {} and ", rule.deprecated));
    let mut out =
        format!("{id}\nThe new form works from {}. The old form {}{removed}.\n", rule.since, warns.unwrap_or_default());
    rule.guide.iter().for_each(|guide| _ = writeln!(out, "Guide: {guide}"));
    let mut section = |title: &str, text: &str| {
        _ = writeln!(out, "\n{title}:");
        text.trim().lines().for_each(|line| _ = writeln!(out, "{}", format!("  {line}").trim_end()));
    };
    section(&rule.origin.to_string(), &entry_text(&file.text_of(&rule.origin).unwrap_or_default(), rule.origin.line));

    let examples = Examples { provider: &provider, pack, rule };
    // A fixture shows nested rules and new resources better than a generated example can.
    let is_complex = !rule.operation.nested().is_empty() || matches!(rule.operation, Operation::Extract(_));
    let mut example = if is_complex { examples.of_fixtures(file)? } else { None };
    if example.is_none() {
        example = examples.generated(source)?;
    }
    if example.is_none() {
        example = examples.of_fixtures(file)?;
    }
    match example {
        Some(Shown { before, after, findings }) => {
            section("Before", &before);
            section("After", &after);
            if !findings.is_empty() {
                section("Findings", &findings);
            }
        }
        None => out += "\nNo fixture makes this rule fire, and no example could be generated for it.\n",
    }
    Ok(out)
}

/// The entry that starts at `line`, with its `[[rule.then]]` tables.
fn entry_text(file: &str, line: usize) -> String {
    let mut lines = file.lines().skip(line.saturating_sub(1));
    let first = lines.next();
    let rest = lines.take_while(|line| !line.starts_with("[[") || line.starts_with("[[rule."));
    let mut lines: Vec<_> = first.into_iter().chain(rest).collect();
    while lines.last().is_some_and(|line| line.is_empty() || line.starts_with('#')) {
        lines.pop();
    }
    lines.join("\n")
}

struct Shown {
    before: String,
    after: String,
    findings: String,
}

struct Examples<'a> {
    provider: &'a Arc<Dependency>,
    pack: &'a Pack,
    rule: &'a Rule,
}

impl Examples<'_> {
    fn generated(&self, source: &SchemaSource) -> Result<Option<Shown>> {
        let (pack, rule) = (self.pack, self.rule);
        let majors = pack.major.saturating_sub(1)..=pack.major;
        let module = Some(&self.provider.name).filter(|name| is_module(name));
        let schemas = match module {
            Some(_) => SchemaSet::new(),
            None => source.schema_set(&self.provider.addresses[0], majors, &BTreeSet::new())?,
        };
        let versions = versions_for(pack, rule);
        let write = |form| match module {
            Some(module) => call::example(module, rule, form, "example"),
            None => Writer::new(pack, &schemas, rule, None, &versions)?.example(form, "example"),
        };
        for form in [Form::Literal, Form::Variable, Form::Reference] {
            let examples = write(form).map(|example| ("example.tf".to_owned(), example));
            let files = Batch { examples: examples.into_iter().collect() }.files(self.provider);
            let trial = Trial::run(self.provider, &versions.from, &versions.to, files)?;
            if let Some(findings) = self.findings(&trial, |_| true) {
                let [before, after] =
                    [trial.before, trial.after].map(|mut files| files.remove("example.tf").unwrap_or_default());
                return Ok(Some(Shown { before, after, findings }));
            }
        }
        Ok(None)
    }

    /// The shortest block of any fixture that the rule fires on, with what it became.
    fn of_fixtures(&self, file: &PackSource) -> Result<Option<Shown>> {
        let successor = Listed::from(self.rule).to;
        let mut found = Vec::new();
        for fixture in fixture::all(file)?.into_values() {
            let Versions { from, to } = fixture.versions(self.pack);
            let trial = Trial::run(self.provider, &from, &to, fixture.before)?;
            for fired in trial.findings.iter().filter(|finding| finding.rule == self.rule.id) {
                let name = fired.address.rsplit('.').next().unwrap_or_default();
                let blocks = |files: &Files| {
                    let document = files.get(&fired.file).map(|text| Document::parse(text.as_bytes()));
                    let Some(Ok(document)) = document else { return String::new() };
                    let items = document.body.items.iter().enumerate();
                    let concerned = items.filter_map(|(at, item)| Some((at, item.as_block()?))).filter(|(_, block)| {
                        let is_own = type_matches(&self.rule.type_name, block.label(0));
                        (block.ident(), block.label(0)) == ("module", name)
                            || (is_own || successor.as_deref() == Some(block.label(0)))
                                && [name, ""].contains(&block.label(1))
                    });
                    concerned.map(|(at, _)| document.source_of(at)).collect()
                };
                let findings = self.findings(&trial, |address| address == fired.address).unwrap_or_default();
                found.push(Shown { before: blocks(&trial.before), after: blocks(&trial.after), findings });
            }
        }
        Ok(found.into_iter().filter(|shown| !shown.before.is_empty()).min_by_key(|shown| shown.before.len()))
    }

    /// The rule's `review` and `manual` findings at the addresses that `at` accepts. `None` if it did not fire there.
    fn findings(&self, trial: &Trial, at: impl Fn(&str) -> bool) -> Option<String> {
        let own: Vec<_> = trial.findings.iter().filter(|f| f.rule == self.rule.id && at(&f.address)).collect();
        let lines = own.iter().filter_map(|finding| Some(format!("{}: {}\n", trial::label(finding)?, finding.message)));
        (!own.is_empty()).then(|| lines.collect())
    }
}
