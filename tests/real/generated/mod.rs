//! Upgrades seeded random projects, and has real Terraform plan each before and after.
//!
//! Every planned value or output that differs needs a `review` or `manual` finding that concerns it, and new code that
//! does not plan needs a `manual` one, or the report that the resource escapes. The same holds with inputs that tfhop
//! never saw, since a module must keep its meaning for every caller.
//!
//! | Variable | Meaning | Default |
//! |---|---|---|
//! | `TFHOP_TEST_SEED` | the first project's seed; the next ones count up | 0 |
//! | `TFHOP_TEST_PROJECTS` | the number of projects in each test | the suite's own |
//! | `TFHOP_TEST_SHRINK` | rounds of shrinking the first faulty project | 4 |
//!
//! A failure prints that project. All faulty ones are described in `target/tmp/generated/`.

mod dice;
mod flow;
mod input;
mod judge;
mod made_up;
mod module;
mod plan;
mod project;
mod resource;
mod sabotage;
mod shipped;
mod subject;
mod trial;

use std::path::Path;
use std::{env, fs};

use dice::Recipe;
use judge::Tally;
use subject::Suite;
use trial::{Trial, Verdict};

use crate::support::{Lab, repository};

/// Terraform's time grows faster than the size of a plan.
const BATCH: usize = 30;

#[test]
#[ignore = "needs the lab"]
fn changed_arguments_and_types_keep_their_meaning() {
    check(&made_up::ARGUMENTS);
}

#[test]
#[ignore = "needs the lab"]
fn changed_blocks_keep_their_meaning() {
    check(&made_up::BLOCKS);
}

#[test]
#[ignore = "needs the lab"]
fn helm_releases_keep_their_meaning() {
    check(&shipped::HELM);
}

#[test]
#[ignore = "needs the lab"]
fn aws_resources_keep_their_meaning() {
    check(&shipped::AWS);
}

fn check(suite: &Suite) {
    if lab(suite).is_none() {
        return;
    }
    let (first, count) = (setting("TFHOP_TEST_SEED", 0), setting("TFHOP_TEST_PROJECTS", suite.projects));
    let trial = Trial { suite, rules: &repository().join("fixtures/generated") };
    let (tally, faulty) = run(&trial, first..first + count);
    eprintln!("{}: {tally}", suite.name);

    let dir = Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated");
    fs::create_dir_all(&dir).unwrap();
    for verdict in &faulty {
        fs::write(dir.join(format!("{}-{}.txt", suite.name, verdict.project.recipe.seed)), verdict.describe()).unwrap();
    }
    let summaries = faulty.iter().map(Verdict::summary).collect::<Vec<_>>().join("\n");
    if let Some(smallest) = faulty.into_iter().min_by_key(|verdict| verdict.project.size()) {
        let shrunk = trial.shrink(smallest, setting("TFHOP_TEST_SHRINK", 4));
        let seed = shrunk.project.recipe.seed;
        panic!("{summaries}\n\nTFHOP_TEST_SEED={seed} TFHOP_TEST_PROJECTS=1 shrinks to:\n{}", shrunk.describe());
    }
    // A share says little about a few projects, as when one seed is run again.
    if count >= 10 {
        assert_eq!(shortfall(&tally), None, "{tally}");
    }
}

/// The tally, and the projects that have faults.
fn run(trial: &Trial, seeds: impl Iterator<Item = u64>) -> (Tally, Vec<Verdict>) {
    let recipes: Vec<_> = seeds.map(Recipe::of).collect();
    let mut tally = Tally::default();
    let verdicts = recipes.chunks(BATCH).flat_map(|batch| trial.run(batch.to_vec(), &mut tally));
    let faulty = verdicts.filter(|verdict| !verdict.faults.is_empty()).collect();
    (tally, faulty)
}

/// Why a run without faults still proves too little.
fn shortfall(tally: &Tally) -> Option<&'static str> {
    if tally.invalid * 10 > tally.scenarios {
        Some("too much of the generated code does not plan even before the upgrade")
    } else if tally.clean * 6 < tally.projects {
        Some("fewer than one project in six was rewritten without a finding")
    } else {
        None
    }
}

fn lab(suite: &Suite) -> Option<Lab> {
    let builds = suite.providers.iter().flat_map(|it| [it.from, it.planned_with].map(|at| format!("{}@{at}", it.name)));
    let builds: Vec<String> = builds.collect();
    Lab::with(&builds.iter().map(String::as_str).chain(["terraform"]).collect::<Vec<_>>())
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().unwrap_or_else(|error| panic!("{name}={text}: {error}")))
}
