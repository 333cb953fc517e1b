//! Upgrades a batch of projects, plans each before and after, and shrinks one that shows a fault.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use serde_json::Value;

use super::dice::{Choice, Recipe};
use super::judge::{Fault, Judge, Tally, Warning};
use super::module::Files;
use super::plan::{Case, plan_all, text};
use super::project::Project;
use super::subject::Suite;
use crate::support::Sandbox;

/// How many smaller projects are tried in one round of shrinking.
const CANDIDATES: usize = 20;

pub struct Trial<'a> {
    pub suite: &'a Suite,
    /// A directory of packs.
    pub rules: &'a Path,
}

pub struct Verdict {
    pub project: Project,
    pub upgraded: Files,
    pub findings: Vec<Value>,
    pub faults: Vec<Fault>,
}

impl Trial<'_> {
    pub fn run(&self, recipes: Vec<Recipe>, tally: &mut Tally) -> Vec<Verdict> {
        self.judge(self.upgrade(recipes), tally)
    }

    /// Plans the old and the upgraded files, and fills in the faults.
    pub fn judge(&self, mut verdicts: Vec<Verdict>, tally: &mut Tally) -> Vec<Verdict> {
        let cases = |files: fn(&Verdict) -> &Files, places: &[(usize, usize)]| -> Vec<Case> {
            let case = |&(index, scenario): &(usize, usize)| {
                let Project { root, scenarios, .. } = &verdicts[index].project;
                Case { files: files(&verdicts[index]), root, scenario: &scenarios[scenario] }
            };
            places.iter().map(case).collect()
        };
        let places = verdicts.iter().enumerate();
        let places: Vec<_> =
            places.flat_map(|(index, it)| (0..it.project.scenarios.len()).map(move |n| (index, n))).collect();
        let old = plan_all(self.suite, |provider| provider.from, &cases(|it| &it.project.files, &places));
        tally.invalid += old.iter().filter(|outcome| outcome.is_err()).count();
        let valid = places.into_iter().zip(old).filter_map(|(place, outcome)| Some((place, outcome.ok()?)));
        let (places, old): (Vec<_>, Vec<_>) = valid.unzip();
        let new = plan_all(self.suite, |provider| provider.planned_with, &cases(|it| &it.upgraded, &places));

        for (index, Verdict { project, upgraded, findings, faults }) in verdicts.iter_mut().enumerate() {
            let warnings: Vec<_> = findings.iter().filter_map(|finding| Warning::of(finding, self.suite)).collect();
            let planned_before = tally.scenarios;
            let mut judge = Judge { project, warnings: &warnings, tally, faults: Vec::new() };
            for (at, &(_, scenario)) in places.iter().enumerate().filter(|(_, place)| place.0 == index) {
                let known = judge.faults.len();
                judge.compare(&project.scenarios[scenario], &old[at], &new[at]);
                for fault in judge.faults[known..].iter_mut().filter(|_| scenario > 0) {
                    fault.details += " (with other inputs)";
                }
            }
            *faults = judge.faults;
            let is_edited =
                project.files.iter().any(|(name, old)| !name.ends_with("versions.tf") && upgraded[name] != *old);
            let is_planned = tally.scenarios > planned_before;
            tally.projects += 1;
            tally.faulty += usize::from(!faults.is_empty());
            tally.clean += usize::from(is_edited && is_planned && warnings.is_empty() && faults.is_empty());
        }
        verdicts
    }

    /// One run of tfhop for all projects, each in a directory of its own.
    pub fn upgrade(&self, recipes: Vec<Recipe>) -> Vec<Verdict> {
        let projects: Vec<_> = recipes.into_iter().map(|recipe| Project::generate(self.suite, recipe)).collect();
        let sandbox = Sandbox::new();
        for (index, project) in projects.iter().enumerate() {
            project.files.iter().for_each(|(name, text)| sandbox.write(&format!("p{index}/{name}"), text));
        }
        let goals: Vec<_> = self.suite.providers.iter().map(|it| format!("--provider={}@{}", it.name, it.to)).collect();
        let mut args = vec!["upgrade", "--no-verify", "--format", "json", "--rules", self.rules.to_str().unwrap()];
        args.extend(goals.iter().map(String::as_str));
        let run = sandbox.tfhop(&args);
        assert!(matches!(run.code, Some(0 | 2)), "{}", run.said());
        let (report, files) = (run.json(), sandbox.files());
        let verdict = |(index, project)| {
            let dir = format!("p{index}/");
            let own = |(name, bytes): (&String, &Vec<u8>)| {
                Some((name.strip_prefix(&dir)?.to_owned(), String::from_utf8(bytes.clone()).unwrap()))
            };
            let findings = report["findings"].as_array().unwrap().iter();
            let findings = findings.filter(|finding| text(&finding["file"]).starts_with(&dir)).cloned().collect();
            Verdict { project, upgraded: files.iter().filter_map(own).collect(), findings, faults: Vec::new() }
        };
        projects.into_iter().enumerate().map(verdict).collect()
    }

    /// A smaller project whose first fault is of the same kind. Each round tries one batch: the choices whose muting
    /// saves most, each alone, and those that kept the fault in the round before, together.
    pub fn shrink(&self, mut best: Verdict, rounds: u64) -> Verdict {
        let kind = best.faults[0].kind.clone();
        let (mut tried, mut harmless) = (BTreeSet::<Choice>::new(), Vec::<Choice>::new());
        for _ in 0..rounds {
            let Recipe { seed, muted } = &best.project.recipe;
            let muting = |more: &[Choice]| Recipe { seed: *seed, muted: muted.iter().chain(more).copied().collect() };
            let untried = best.project.choices.iter().filter(|choice| !tried.contains(*choice));
            let mut singles: Vec<_> =
                untried.map(|&choice| (Project::generate(self.suite, muting(&[choice])).size(), choice)).collect();
            singles.retain(|(size, _)| *size < best.project.size());
            singles.sort_unstable();
            singles.truncate(CANDIDATES);
            tried.extend(singles.iter().map(|(_, choice)| choice));
            let together = (1..=harmless.len()).rev().step_by(3).map(|count| muting(&harmless[..count]));
            let recipes: Vec<_> = singles.iter().map(|(_, choice)| muting(&[*choice])).chain(together).collect();
            if recipes.is_empty() {
                break;
            }
            let mut verdicts = self.run(recipes, &mut Tally::default());
            verdicts.iter_mut().for_each(|verdict| verdict.faults.retain(|fault| fault.kind == kind));
            let still_failing = singles.iter().zip(&verdicts).filter(|(_, verdict)| !verdict.faults.is_empty());
            harmless = still_failing.map(|((_, choice), _)| *choice).collect();
            verdicts.retain(|verdict| !verdict.faults.is_empty());
            best = verdicts.into_iter().chain([best]).min_by_key(|verdict| verdict.project.size()).unwrap();
        }
        best
    }
}

impl Verdict {
    pub fn summary(&self) -> String {
        let (seed, Fault { kind, details }) = (self.project.recipe.seed, &self.faults[0]);
        format!("seed {seed}: {kind}: {details}")
    }

    /// The files, what the upgrade did to them, the other inputs, the findings and the faults.
    pub fn describe(&self) -> String {
        let mut out = String::new();
        for (name, old) in self.project.files.iter().filter(|(name, _)| !name.ends_with("versions.tf")) {
            let diff = similar::TextDiff::from_lines(old, &self.upgraded[name]);
            writeln!(out, "-- {name} --").unwrap();
            diff.iter_all_changes().for_each(|change| write!(out, "{}{change}", change.tag()).unwrap());
        }
        for scenario in &self.project.scenarios[1..] {
            write!(out, "-- other inputs --\n{}{}", scenario.variables, scenario.calls).unwrap();
        }
        out += "-- findings --\n";
        for finding in self.findings.iter().filter(|finding| finding["kind"] != "rewritten") {
            let [kind, file, line, rule, message] =
                ["kind", "file", "line", "rule", "message"].map(|key| text(&finding[key]));
            writeln!(out, "{kind} {file}:{line} {rule}: {message}").unwrap();
        }
        out += "-- faults --\n";
        self.faults.iter().for_each(|Fault { kind, details }| writeln!(out, "{kind}: {details}").unwrap());
        out
    }
}
