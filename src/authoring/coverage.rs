//! The coverage page, from the packs.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::check;
use super::check::account::Status;
use super::describe::Listed;
use crate::base::error::Result;
use crate::rules::{Library, LoadError, Operation};
use crate::schema::Subject;
use crate::terraform::SchemaSource;

const INTRODUCTION: &str = "\
# Coverage

<!-- Generated: cargo run -- rules coverage > docs/coverage.md -->

What each pack does about the breaking changes in its provider's schemas. `tfhop rules check -v` lists every change
with its rule, and `tfhop rules show ID` explains a rule. The packs also cover what schemas do not show, such as
values that were dropped; those rules count under *Rules* alone.

- **Rewritten**: a rule edits the code. *Swaps* are lists that became sets or the reverse, which tfhop handles without
  a rule. *Removals* delete an argument that has no successor.
- **Flagged**: the code gets a finding with advice.
- **Harmless**: nothing breaks, and the pack says why.
- **Share**: how many of the argument and attribute changes that are not harmless are rewritten; in brackets, without
  swaps. Removed types are not counted in it.

| Pack | Versions | Rules | Changes | Rewritten | Swaps | Removals | Flagged | Harmless | Unaccounted | Share |
|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|
";

pub fn page(library: &Library) -> Result<String> {
    let (mut table, mut sections) = (String::from(INTRODUCTION), String::new());
    for (summary, chosen) in library.select(&[])? {
        let provider = summary.load()?;
        let names: Vec<_> = chosen.iter().map(|pack| pack.name()).collect();
        for (checked, source) in check::run(library, &names, &SchemaSource::default())?.packs.into_iter().zip(chosen) {
            if !checked.problems.is_empty() {
                return Err(LoadError(checked.problems).into());
            }
            let (name, header) = (&checked.pack, &source.header);
            let versions = header.from.as_ref().zip(header.to.as_ref()).map(|(from, to)| format!("{from} → {to}"));
            _ = write!(
                table,
                "| [{name}](#{}) | {} | {} |",
                name.replace('/', ""),
                versions.unwrap_or_default(),
                checked.rules
            );
            let percent = |with_engine| checked.share(with_engine).map_or("–".into(), |share| format!("{share}%"));
            let counts = [
                checked.changes.len(),
                checked.rewritten,
                checked.rewritten_by_engine,
                checked.rewritten_by_removal,
                checked.flagged,
                checked.harmless,
                checked.unaccounted,
            ];
            counts.iter().for_each(|count| {
                _ = write!(table, " {} |", if checked.listed { count.to_string() } else { "–".into() })
            });
            _ = writeln!(table, " {} ({}) |", percent(true), percent(false));

            _ = writeln!(sections, "\n## {name}\n\n{}", plain(header.checked.as_deref().unwrap_or("Not checked.")));
            if checked.unchecked > 0 {
                _ = writeln!(sections, "\nRules whose paths the schemas do not show: {}.", checked.unchecked);
            }
            let packs = provider.packs.iter().filter(|pack| pack.major == header.major);
            let replacing = packs.flat_map(|pack| &pack.rules).filter(|rule| {
                rule.subject == Subject::Resource
                    && matches!(rule.operation, Operation::Retype(_) | Operation::Extract(_))
            });
            let replaced = replacing.map(|rule| {
                let old = rule.subject.address(&rule.type_name, rule.operation.path());
                format!("`{old}` → `{}`", Listed::from(&**rule).to.unwrap_or_default())
            });
            details(&mut sections, "Replaced or extracted, with state steps", replaced.collect());
            let flagged = checked.changes.iter().filter(|account| account.status == Status::Flagged);
            details(
                &mut sections,
                "Flagged",
                flagged.map(|a| format!("`{}`: {}", a.address, plain(&a.change))).collect(),
            );
        }
    }
    Ok(table + &sections)
}

fn details(out: &mut String, title: &str, lines: BTreeSet<String>) {
    if !lines.is_empty() {
        _ = writeln!(out, "\n<details><summary>{title}: {}</summary>\n", lines.len());
        lines.iter().for_each(|line| _ = writeln!(out, "- {line}"));
        *out += "\n</details>\n";
    }
}

/// A pack's text may use code spans, but no HTML.
fn plain(text: &str) -> String {
    text.trim().replace('<', "&lt;")
}
