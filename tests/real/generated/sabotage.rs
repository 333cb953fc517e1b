//! The oracle can fail: it catches wrong packs, a wrong result, and a pack that only flags.

use std::fs;

use regex::Regex;

use super::dice::Recipe;
use super::judge::Tally;
use super::made_up::{ARGUMENTS, STRING};
use super::project::Project;
use super::subject::Suite;
use super::trial::{Trial, Verdict};
use super::{lab, run, shortfall};
use crate::support::{Lab, repository};

const STRINGS: Suite = Suite { providers: ARGUMENTS.providers.split_at(1).0, subjects: &[&STRING], ..ARGUMENTS };

/// Gives every resource a finding that has nothing to do with the mistakes.
const DISTRACTION: &str = "\n[[rule]]\nresource = \"random_string\"\nflag = \"length\"\nreview = \"Is it enough?\"\n";

fn with_rules<'a>(lab: &'a Lab, rules: &str) -> Trial<'a> {
    lab.copy_in("fixtures/generated/random", "random");
    lab.write("random/v4/rules.toml", rules);
    Trial { suite: &STRINGS, rules: lab.dir() }
}

fn rules_with(mistakes: &[(&str, &str)]) -> String {
    let rules = fs::read_to_string(repository().join("fixtures/generated/random/v4/rules.toml")).unwrap();
    mistakes.iter().fold(rules + DISTRACTION, |rules, (right, wrong)| {
        assert!(rules.contains(right), "{right}");
        rules.replace(right, wrong)
    })
}

#[test]
#[ignore = "needs the lab"]
fn a_wrong_value_and_a_wrong_read_are_caught() {
    let Some(lab) = lab(&STRINGS) else { return };
    let rules = rules_with(&[
        ("move = \"min_upper\"", "convert = \"min_upper\"\nvalue = \"old + 1\"\nread = \"new - 1\""),
        ("read = \"!new\"", "read = \"new\""),
    ]);
    let (_, faulty) = run(&with_rules(&lab, &rules), 0..6);
    let has = |kind: &str| faulty.iter().flat_map(|verdict| &verdict.faults).any(|fault| fault.kind == kind);
    assert!(has("random_string.min_upper"));
    assert!(has("a read of upper"));
}

#[test]
#[ignore = "needs the lab"]
fn a_module_fitted_to_its_one_caller_is_caught() {
    let Some(lab) = lab(&STRINGS) else { return };
    let trial = with_rules(&lab, &rules_with(&[]));
    let has_one_caller = |recipe: &Recipe| {
        let files = Project::generate(&STRINGS, recipe.clone()).files;
        files.contains_key("modules/app/main.tf") && !files["main.tf"].contains("module \"two\"")
    };
    let mut verdicts = trial.upgrade((0..).map(Recipe::of).filter(has_one_caller).take(4).collect());
    // The caller's literal arguments take the place of the module's variables.
    let argument = Regex::new(r"(?m)^  (item\d_\d+) = ([^.\n]+)$").unwrap();
    for Verdict { project, upgraded, .. } in &mut verdicts {
        let module = upgraded.get_mut("modules/app/main.tf").unwrap();
        for (_, [name, value]) in argument.captures_iter(&project.files["main.tf"]).map(|found| found.extract()) {
            *module = Regex::new(&format!(r"var\.{name}\b")).unwrap().replace_all(module, format!("({value})")).into();
        }
    }
    let faults: Vec<_> = trial.judge(verdicts, &mut Tally::default()).into_iter().flat_map(|it| it.faults).collect();
    assert!(!faults.is_empty());
    faults.iter().for_each(|fault| assert!(fault.details.ends_with("(with other inputs)"), "{}", fault.details));
}

#[test]
#[ignore = "needs the lab"]
fn code_that_does_not_plan_is_caught_and_shrunk() {
    let Some(lab) = lab(&STRINGS) else { return };
    let trial = with_rules(&lab, &rules_with(&[("to = \"lower\"", "to = \"no_such_argument\"")]));
    let (_, mut faulty) = run(&trial, 1..2);
    let found = faulty.pop().expect("the project passed");
    let size = found.project.size();
    let shrunk = trial.shrink(found, 1);
    assert!(shrunk.project.size() < size);
    let description = shrunk.describe();
    assert!(description.contains("the plan fails with") && description.contains("no_such_argument"), "{description}");
}

#[test]
#[ignore = "needs the lab"]
fn flagging_everything_does_not_pass() {
    let Some(lab) = lab(&STRINGS) else { return };
    let trial = with_rules(&lab, "[[rule]]\nresource = \"random_string\"\nflag = true\nmanual = \"Do it yourself.\"\n");
    let (tally, faulty) = run(&trial, 0..3);
    assert!(faulty.is_empty() && tally.reported_differences > 0, "{tally}");
    assert!(shortfall(&tally).is_some_and(|why| why.contains("without a finding")), "{tally}");
}
