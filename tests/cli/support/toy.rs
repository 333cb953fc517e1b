//! The made-up `toy` packs in `fixtures/engine`, which use every operation, and the cases beside them.

use std::collections::BTreeMap;

use super::{Run, Sandbox, repository};

pub fn upgrade(sandbox: &Sandbox, more: &[&str]) -> Run {
    let rules = repository().join("fixtures/engine/rules");
    let hop = ["upgrade", "--provider", "toy", "--from", "1.4.0", "--to", "3.0.0", "--no-verify", "--format", "json"];
    sandbox.tfhop(&[&hop[..], &["--rules", rules.to_str().unwrap()], more].concat())
}

pub fn inputs(case: &str) -> BTreeMap<String, String> {
    let (mut files, mut name) = (BTreeMap::<String, String>::new(), None);
    for line in input_part(case).split_inclusive('\n') {
        match (line.trim_end().strip_prefix("-- ").and_then(|line| line.strip_suffix(" --")), &name) {
            (Some(next), _) => name = Some(next.to_owned()),
            (None, Some(name)) => files.entry(name.clone()).or_default().push_str(line),
            (None, None) => {}
        }
    }
    files
}

pub fn input_part(case: &str) -> &str {
    &case[..["-- want ", "-- findings --"].iter().filter_map(|mark| case.find(mark)).min().unwrap_or(case.len())]
}

pub fn case(name: &str) -> String {
    std::fs::read_to_string(repository().join(format!("fixtures/engine/{name}.txt"))).unwrap().replace("\r\n", "\n")
}
