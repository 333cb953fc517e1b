//! The result of a test run, as JSON and as text.

use std::collections::BTreeSet;
use std::fmt::Write;

use semver::Version;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Report {
    pub format_version: u32,
    pub packs: Vec<Tested>,
}

/// The result for one pack.
#[derive(Debug, Default, Serialize)]
pub struct Tested {
    pub pack: String,
    pub fixtures: usize,
    pub examples: usize,
    pub rules: usize,
    /// The rules that fired in no fixture and no example.
    pub unexercised: Vec<String>,
    /// The fixtures whose `after` was rewritten.
    pub updated: Vec<String>,
    /// The versions that `validate` ran on.
    pub validated: BTreeSet<Version>,
    /// Those that it was meant to run on, but that could not be installed.
    pub unavailable: BTreeSet<Version>,
    /// The versions whose schemas the code was held against, in place of `validate`.
    pub checked_by_schema: BTreeSet<Version>,
    /// The fixtures' resource instances that both versions planned, and whose values were compared.
    pub compared: usize,
    /// What a provider refused to plan, such as a resource that needs its cloud for that.
    pub refused: BTreeSet<String>,
    /// Why nothing was planned, although `validate` ran.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_planned: Option<String>,
    pub failures: Vec<Failure>,
}

#[derive(Debug, Serialize)]
pub struct Failure {
    /// A fixture's file, or a rule and the form of its example.
    pub case: String,
    pub message: String,
}

impl Report {
    /// A run that was to validate and had neither a provider nor a schema has not passed.
    pub fn passed(&self) -> bool {
        let any =
            |versions: fn(&Tested) -> &BTreeSet<Version>| self.packs.iter().any(|pack| !versions(pack).is_empty());
        self.packs.iter().all(|pack| pack.failures.is_empty())
            && (any(|p| &p.validated) || any(|p| &p.checked_by_schema) || !any(|p| &p.unavailable))
    }

    /// `in_full` also names what a provider refused to plan.
    pub fn text(&self, in_full: bool) -> String {
        let mut out = String::new();
        for pack in &self.packs {
            for Failure { case, message } in &pack.failures {
                let pack = if case.starts_with(&pack.pack) { String::new() } else { format!("{} ", pack.pack) };
                _ = writeln!(out, "failed: {pack}{case}");
                message.lines().chain([""]).for_each(|line| _ = writeln!(out, "{}", format!("  {line}").trim_end()));
            }
            pack.updated.iter().for_each(|name| _ = writeln!(out, "updated: {} tests/{name}/after", pack.pack));
            pack.refused
                .iter()
                .filter(|_| in_full)
                .for_each(|what| _ = writeln!(out, "not planned: {} {what}", pack.pack));
        }
        for pack in &self.packs {
            let Tested { fixtures, examples, rules, .. } = pack;
            let verdict =
                if pack.failures.is_empty() { "ok".to_owned() } else { format!("{} failed", pack.failures.len()) };
            let exercised = rules - pack.unexercised.len();
            _ = write!(out, "{}: {verdict}; fixtures: {fixtures}, examples: {examples}", pack.pack);
            _ = write!(out, ", rules exercised: {exercised} of {rules}");
            for (what, versions) in [
                ("validated on", &pack.validated),
                ("could not install", &pack.unavailable),
                ("checked against the schema of", &pack.checked_by_schema),
            ] {
                let versions: Vec<_> = versions.iter().map(ToString::to_string).collect();
                if !versions.is_empty() {
                    _ = write!(out, "; {what} {}", versions.join(" and "));
                }
            }
            match &pack.not_planned {
                Some(why) => _ = write!(out, "; nothing was planned: {why}"),
                None if pack.validated.is_empty() => {}
                None => _ = write!(out, "; plans compared: {}, refused: {}", pack.compared, pack.refused.len()),
            }
            out.push('\n');
        }
        out
    }
}
