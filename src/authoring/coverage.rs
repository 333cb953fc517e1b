//! `tfhop rules coverage`: a Markdown page about what each pack covers.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::check::account::Status;
use super::check::{self, Checked};
use super::selected::select;
use crate::base::error::Result;
use crate::rules::{Library, LoadError, Pack, is_module};
use crate::schema::Subject;
use crate::terraform::SchemaSource;

const INTRODUCTION: &str = "\
# Coverage

<!-- Generated: cargo run -- rules coverage > docs/coverage.md -->

What each pack does about the breaking changes that its `changes.tsv` lists. `tfhop rules check -v` lists every change
with its rule, and `tfhop rules show ID` explains a rule. The packs also cover what schemas do not show, such as
values that were dropped; those rules count under *Rules* alone.

- **Rewritten**: a rule edits the code. *Swaps* are lists that became sets or the reverse, which tfhop handles without
  a rule. *Removals* delete an argument that has no successor.
- **Flagged**: the code gets a finding with advice.
- **Harmless**: nothing breaks, and the pack says why.
- **Drift**: only a value that was set outside Terraform is affected. A plan that shows it gives the pack's reason.
- **Share**: how many of the argument and attribute changes that need a rule are rewritten; in brackets, without
  swaps. Removed types are not counted in it.

| Pack | Versions | Rules | Changes | Rewritten | Swaps | Removals | Flagged | Harmless | Drift | Unaccounted | Share |
|---|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|--:|
";

const DEFAULTS: &str = "
## Defaults and replacement

The changes above that leave code valid, by kind and then by what the pack does. Each pack's section says how they were
found.

| Pack | Changed default | New default | No longer computed | Replacement | Rewritten | Flagged | Harmless | Drift |
|---|--:|--:|--:|--:|--:|--:|--:|--:|
";
const MODULES: &str = "
## Modules

Each row sums up the packs of one module, which has one for each major. *Typed* are inputs that only got a stricter type,
which tfhop holds each call against without a rule. Each module's section says how its packs were checked.

| Module | Releases | Packs | Rules | Changes | Rewritten | Typed | Flagged | Harmless | Unaccounted |
|---|---|--:|--:|--:|--:|--:|--:|--:|--:|
";
/// The kinds of row in each column of [`DEFAULTS`].
const KINDS: [&[&str]; 4] = [&["default"], &["new-default"], &["not-computed"], &["replaces", "updates"]];

pub fn run(library: &Library) -> Result<String> {
    let (mut table, mut sections) = (String::from(INTRODUCTION), String::new());
    let (mut defaults, mut modules) = (String::from(DEFAULTS), String::new());
    for selected in select(library, &[])? {
        let provider = selected.summary.load()?;
        let results = check::of_provider(&selected, &SchemaSource::default(), None)?;
        if let Some(faulty) = results.iter().find(|checked| !checked.problems.is_empty()) {
            return Err(LoadError(faulty.problems.clone()).into());
        }
        let packs = Vec::from_iter(selected.pick(&provider.packs).map(|(_, pack)| pack).zip(&results));
        if is_module(&provider.name) {
            modules += &module_row(&provider.name, &packs);
            sections += &module_section(&provider.name, &packs);
            continue;
        }
        for (pack, checked) in packs {
            table += &row(pack, checked);
            defaults += &defaults_row(checked);
            sections += &section(pack, checked);
        }
    }
    let modules = if modules.is_empty() { modules } else { format!("{MODULES}{modules}") };
    Ok(table + &defaults + &modules + &sections)
}

/// One row for all packs of a module.
fn module_row(name: &str, packs: &[(&Pack, &Checked)]) -> String {
    let ends =
        packs.first().and_then(|(pack, _)| pack.from.as_ref()).zip(packs.last().and_then(|(pack, _)| pack.to.as_ref()));
    let releases = ends.map(|(from, to)| format!("{from} → {to}")).unwrap_or_default();
    let columns: [fn(&Checked) -> usize; 8] = [
        |_| 1,
        |checked| checked.rules,
        |checked| checked.changes.len(),
        |checked| checked.rewritten - checked.rewritten_by_engine,
        |checked| checked.rewritten_by_engine,
        |checked| checked.flagged,
        |checked| checked.harmless + checked.drift,
        |checked| checked.unaccounted,
    ];
    let counts = columns.map(|count| packs.iter().map(|(_, checked)| count(checked)).sum::<usize>().to_string());
    format!("| [{name}](#{}) | {releases} | {} |\n", name.replace(['/', '.'], ""), counts.join(" | "))
}

fn module_section(name: &str, packs: &[(&Pack, &Checked)]) -> String {
    let mut out = format!("\n## {name}\n\n");
    // Most majors of a module are checked in the same way.
    for alike in packs.chunk_by(|(a, _), (b, _)| a.checked == b.checked) {
        let majors = Vec::from_iter(alike.iter().map(|(pack, _)| format!("v{}", pack.major))).join(", ");
        _ = writeln!(
            out,
            "- **{majors}.** {}",
            escape(alike[0].0.checked.as_deref().unwrap_or("Not checked.")).replace('\n', " ")
        );
    }
    let flagged = packs.iter().flat_map(|(pack, checked)| {
        let ids = checked
            .changes
            .iter()
            .filter(|account| account.status == Status::Flagged)
            .flat_map(|account| &account.rule);
        ids.map(|id| format!("v{}: `{}`", pack.major, id.trim_start_matches(&checked.pack).trim_start_matches('/')))
    });
    details(&mut out, "Rules that only flag a change", flagged.collect());
    out
}

fn row(pack: &Pack, checked: &Checked) -> String {
    let Checked { pack: name, rules, rewritten, rewritten_by_engine: swaps, rewritten_by_removal: removals, .. } =
        checked;
    let versions =
        pack.from.as_ref().zip(pack.to.as_ref()).map(|(from, to)| format!("{from} → {to}")).unwrap_or_default();
    let counts = [
        checked.changes.len(),
        *rewritten,
        *swaps,
        *removals,
        checked.flagged,
        checked.harmless,
        checked.drift,
        checked.unaccounted,
    ];
    let counts = counts.map(|count| if checked.listed { count.to_string() } else { "–".into() }).join(" | ");
    let [share, by_rules] =
        [true, false].map(|with_engine| checked.share(with_engine).map_or("–".into(), |share| format!("{share}%")));
    format!("| [{name}](#{}) | {versions} | {rules} | {counts} | {share} ({by_rules}) |\n", name.replace('/', ""))
}

fn defaults_row(checked: &Checked) -> String {
    let of_kinds = |kinds: &[&str]| Vec::from_iter(checked.changes.iter().filter(|row| kinds.contains(&row.kind)));
    let rows = of_kinds(&KINDS.concat());
    let by_status = [Status::Rewritten, Status::Flagged, Status::Harmless, Status::Drift]
        .map(|status| rows.iter().filter(|row| row.status == status).count());
    let counts = [KINDS.map(|kinds| of_kinds(kinds).len()), by_status].concat();
    let cells = counts.iter().map(|count| if checked.listed { count.to_string() } else { "–".into() });
    format!("| [{}](#{}) | {} |\n", checked.pack, checked.pack.replace('/', ""), Vec::from_iter(cells).join(" | "))
}

fn section(pack: &Pack, checked: &Checked) -> String {
    let mut out = format!("\n## {}\n\n{}\n", checked.pack, escape(pack.checked.as_deref().unwrap_or("Not checked.")));
    if checked.unchecked > 0 {
        _ = writeln!(out, "\nRules whose paths the schemas do not show: {}.", checked.unchecked);
    }
    let replaced = pack.rules.iter().filter(|rule| rule.subject == Subject::Resource).filter_map(|rule| {
        let old = rule.subject.address(&rule.type_name, rule.operation.path());
        Some(format!("`{old}` → `{}`", rule.operation.new_type()?))
    });
    details(&mut out, "Replaced or extracted, with state steps", replaced.collect());
    let flagged = checked.changes.iter().filter(|account| account.status == Status::Flagged);
    let flagged = flagged.map(|account| format!("`{}`: {}", account.address, escape(&account.change)));
    details(&mut out, "Flagged", flagged.collect());
    out
}

fn details(out: &mut String, title: &str, lines: BTreeSet<String>) {
    if !lines.is_empty() {
        _ = writeln!(out, "\n<details><summary>{title}: {}</summary>\n", lines.len());
        lines.iter().for_each(|line| _ = writeln!(out, "- {line}"));
        *out += "\n</details>\n";
    }
}

/// A pack's text may use code spans, but no HTML.
fn escape(text: &str) -> String {
    text.trim().replace('<', "&lt;")
}
