//! Rules for a reader: `tfhop rules list` and `show`.

use std::fmt::Write;
use std::sync::Arc;

use semver::Version;
use serde::Serialize;

use super::test::example::Form;
use super::test::trial::{Files, Trial};
use super::test::{batch, fixture};
use crate::base::error::{Error, Result};
use crate::hcl::Document;
use crate::model::Kind;
use crate::rules::*;
use crate::schema::type_matches;
use crate::terraform::SchemaSource;

#[derive(Debug, Serialize)]
pub struct Listing {
    pub format_version: u32,
    pub rules: Vec<Listed>,
}

#[derive(Debug, Serialize)]
pub struct Listed {
    pub id: String,
    pub operation: &'static str,
    /// The new path or type.
    pub to: Option<String>,
    pub since: Version,
    pub deprecated: Version,
    pub removed: Option<Version>,
    pub draft: bool,
    pub guide: Option<String>,
    #[serde(flatten)]
    pub origin: Origin,
}

impl From<&Rule> for Listed {
    fn from(rule: &Rule) -> Self {
        let operation = &rule.operation;
        let to = match operation {
            Operation::Retype(Retype { to, .. }) | Operation::Extract(Extract { to, .. }) => Some(to.clone()),
            _ => operation.target().filter(|target| *target != operation.path()).map(|target| target.join(".")),
        };
        Self {
            id: rule.id.to_string(),
            operation: operation.keyword(),
            to,
            since: rule.since.clone(),
            deprecated: rule.deprecated.clone(),
            removed: rule.removed.clone(),
            draft: rule.draft,
            guide: rule.guide.as_deref().map(str::to_owned),
            origin: rule.origin.clone(),
        }
    }
}

/// The rules of the named packs whose id or successor holds `search`.
pub fn list(library: &Library, names: &[String], search: Option<&str>) -> Result<Listing> {
    let mut rules = Vec::new();
    for (summary, chosen) in library.select(names)? {
        let provider = summary.load()?;
        let packs = provider.packs.iter().filter(|pack| chosen.iter().any(|chosen| chosen.header.major == pack.major));
        rules.extend(packs.flat_map(|pack| &pack.rules).map(|rule| Listed::from(&**rule)));
    }
    rules.retain(|rule| search.is_none_or(|text| rule.id.contains(text) || rule.to.iter().any(|to| to.contains(text))));
    rules.sort_by(|a, b| a.id.cmp(&b.id));
    Ok(Listing { format_version: 1, rules })
}

impl Listing {
    pub fn text(&self) -> String {
        let line = |rule: &Listed| {
            let to = rule.to.as_ref().map(|to| format!(" -> {to}")).unwrap_or_default();
            format!("{:8} {}{to}{}\n", rule.operation, rule.id, if rule.draft { " (draft)" } else { "" })
        };
        self.rules.iter().map(line).collect()
    }
}

/// One rule: its versions, its source, and what it makes of an example.
pub fn show(library: &Library, id: &str, source: &SchemaSource) -> Result<String> {
    let name = id.split('/').next().unwrap_or(id);
    let unknown = || Error::new(format!("there is no rule `{id}`"));
    if name == "tfhop" {
        return Err(
            unknown().hint("Findings whose id starts with `tfhop/` come from tfhop itself, not from a rule file.")
        );
    }
    let summary =
        library.find(name).ok_or_else(|| unknown().hint("An id is PROVIDER/vN/TYPE.PATH: see `tfhop rules list`."))?;
    let provider = summary.load()?;
    let all = || {
        provider
            .packs
            .iter()
            .zip(&summary.packs)
            .flat_map(|(pack, file)| pack.rules.iter().map(move |rule| (pack, file, rule)))
    };
    let Some((pack, file, rule)) = all().find(|(.., rule)| rule.id == id) else {
        let longer = all().map(|(.., rule)| rule.id.as_str()).find(|known| known.starts_with(id));
        let near = longer.or_else(|| closest(id, all().map(|(.., rule)| rule.id.as_str())));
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
    let is_complex = !rule.operation.nested().is_empty() || matches!(rule.operation, Operation::Extract(_));
    let mut example = if is_complex { examples.of_fixtures(file)? } else { None };
    example = example.map_or_else(|| examples.generated(source), |found| Ok(Some(found)))?;
    example = example.map_or_else(|| examples.of_fixtures(file), |found| Ok(Some(found)))?;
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
    provider: &'a Arc<Provider>,
    pack: &'a Pack,
    rule: &'a Rule,
}

impl Examples<'_> {
    fn generated(&self, source: &SchemaSource) -> Result<Option<Shown>> {
        let (pack, rule) = (self.pack, self.rule);
        let schema_set = source.schema_set(
            &self.provider.addresses[0],
            pack.major.saturating_sub(1)..=pack.major,
            &Default::default(),
        )?;
        let (from, to) = batch::hop_for(pack, rule);
        let Some(writer) = batch::writer(pack, &schema_set, rule, rule, (&from, &to)) else { return Ok(None) };
        for example in [Form::Literal, Form::Variable, Form::Reference].map(|form| writer.example(form, "example")) {
            let examples =
                example.map(|example| ("example.tf".to_owned(), (rule, rule, example))).into_iter().collect();
            let trial = Trial::run(self.provider, (&from, &to), batch::Batch { examples }.files(self.provider))?;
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
        let (from, to) = batch::hop_of(self.pack);
        let successor = Listed::from(self.rule).to;
        let mut found = Vec::new();
        for fixture in fixture::all(file)?.into_values() {
            let trial = Trial::run(self.provider, (&from, &to), fixture.before)?;
            for fired in trial.findings.iter().filter(|finding| finding.rule == self.rule.id) {
                let name = fired.address.rsplit('.').next().unwrap_or_default();
                let blocks = |files: &Files| {
                    let Some(Ok(document)) =
                        files.get(fired.file.as_str()).map(|text| Document::parse(text.as_bytes()))
                    else {
                        return String::new();
                    };
                    let items = document.body.items.iter().enumerate();
                    let concerned = items.filter_map(|(at, item)| Some((at, item.as_block()?))).filter(|(_, block)| {
                        let is_own = type_matches(&self.rule.type_name, block.label(0));
                        (is_own || successor.as_deref() == Some(block.label(0))) && [name, ""].contains(&block.label(1))
                    });
                    concerned.map(|(at, _)| document.source_of(at)).collect()
                };
                let findings = self.findings(&trial, |address| address == fired.address).unwrap_or_default();
                found.push(Shown { before: blocks(&trial.before), after: blocks(&trial.after), findings });
            }
        }
        Ok(found.into_iter().filter(|shown| !shown.before.is_empty()).min_by_key(|shown| shown.before.len()))
    }

    /// What the rule has to say beside its edits; `None` if it did not fire.
    fn findings(&self, trial: &Trial, at: impl Fn(&str) -> bool) -> Option<String> {
        let own: Vec<_> = trial.findings.iter().filter(|f| f.rule == self.rule.id && at(&f.address)).collect();
        let said = own.iter().filter(|finding| finding.kind != Kind::Rewritten).map(|finding| {
            format!("{}: {}\n", if finding.kind == Kind::Manual { "manual" } else { "review" }, finding.message)
        });
        (!own.is_empty()).then(|| said.collect())
    }
}

/// The JSON Schema of a service's rule file, or of `pack.toml`.
pub fn json_schema(of_pack: bool) -> schemars::Schema {
    // Draft 7 is what TOML editors understand.
    let generator = schemars::generate::SchemaSettings::draft07().into_generator();
    match of_pack {
        true => generator.into_root_schema_for::<load::format::PackFile>(),
        false => generator.into_root_schema_for::<load::format::RuleFile>(),
    }
}
