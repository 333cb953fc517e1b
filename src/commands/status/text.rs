//! The overview for a terminal.

use std::fmt::{self, Display};

use anstyle::{AnsiColor, Style};

use super::calls::CallStatus;
use super::{HopStatus, Overview, ProviderStatus};
use crate::base::text::{counted, printable};

const BOLD: Style = Style::new().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default();

impl Display for Overview {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for note in &self.notes {
            writeln!(f, "{YELLOW}{}{YELLOW:#}", printable(note))?;
        }
        let roots: Vec<_> =
            self.roots.iter().filter(|root| !root.providers.is_empty() || !root.modules.is_empty()).collect();
        if roots.is_empty() {
            return writeln!(f, "No module here uses a provider that was asked about.");
        }
        for (index, root) in roots.into_iter().enumerate() {
            let gap = if index > 0 || !self.notes.is_empty() { "\n" } else { "" };
            let role = if root.reusable { " (reusable module)" } else { "" };
            writeln!(f, "{gap}{BOLD}{}{BOLD:#}{role}", printable(&root.path))?;
            let heading = ["provider", "constraint", "locked", "newest"].map(str::to_owned);
            let rows: Vec<_> = root.providers.iter().map(cells).collect();
            let width = |column: usize| rows.iter().chain([&heading]).map(|row| row[column].len()).max().unwrap_or(0);
            let line =
                |[a, b, c, d]: &[String; 4]| format!("  {a:0$}  {b:1$}  {c:2$}  {d}", width(0), width(1), width(2));
            if !rows.is_empty() {
                writeln!(f, "{}", line(&heading))?;
            }
            for (provider, row) in root.providers.iter().zip(&rows) {
                writeln!(f, "{}", printable(&line(row)))?;
                let mut from = provider.current.as_ref().map_or(0, |current| current.major);
                for hop in &provider.hops {
                    write_hop(f, std::mem::replace(&mut from, hop.major), hop)?;
                }
            }
            write_calls(f, &root.modules)?;
        }
        Ok(())
    }
}

fn cells(provider: &ProviderStatus) -> [String; 4] {
    let or = |value: Option<String>, absent: &str| value.unwrap_or_else(|| absent.to_owned());
    [
        provider.name.clone(),
        or(provider.constraint.clone(), "none"),
        or(provider.locked.as_ref().map(ToString::to_string), "none"),
        or(provider.newest.as_ref().map(ToString::to_string), "unknown"),
    ]
}

fn write_calls(f: &mut fmt::Formatter<'_>, calls: &[CallStatus]) -> fmt::Result {
    let cells = |call: &CallStatus| {
        let [present, needed, newest] = [&call.present, &call.needed, &call.newest]
            .map(|one| one.as_ref().map_or("unknown".to_owned(), ToString::to_string));
        [call.module.clone(), call.address.clone(), present, needed, newest]
    };
    let heading = (!calls.is_empty()).then(|| ["module", "address", "present", "needed", "newest"].map(str::to_owned));
    let rows = Vec::from_iter(heading.into_iter().chain(calls.iter().map(cells)));
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    for row in &rows {
        let line =
            String::from_iter(row.iter().enumerate().map(|(column, cell)| format!("  {cell:0$}", width(column))));
        writeln!(f, "{}", printable(line.trim_end()))?;
    }
    Ok(())
}

fn write_hop(f: &mut fmt::Formatter<'_>, from: u64, hop: &HopStatus) -> fmt::Result {
    let effort = hop.effort.map_or("no rule pack leads here".to_owned(), |effort| {
        let (edits, manual) = (counted(effort.edits, "edit"), counted(effort.manual, "manual item"));
        format!("{edits}, {} to review, {manual}", effort.review)
    });
    writeln!(f, "    {from} → {} ({}): {effort}", hop.major, hop.to)?;
    for blocker in &hop.blocked_by {
        let way_out = match (&blocker.first_allowing, blocker.releases_known) {
            (Some(version), _) => format!("; its version {version} is the first to allow this"),
            (None, true) => "; none of its releases allows this".to_owned(),
            (None, false) => String::new(),
        };
        let place = format!("module.{} ({}:{})", blocker.module, blocker.file, blocker.line);
        let why = blocker.fault.clone().unwrap_or_else(|| format!("needs {}", blocker.requires));
        let (place, why) = (printable(&place), printable(&why));
        writeln!(f, "      {YELLOW}blocked{YELLOW:#} by {place}, which {why}{way_out}")?;
    }
    Ok(())
}
