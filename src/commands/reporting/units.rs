//! The commands for Terragrunt's units, in the order of their dependencies.

use std::collections::BTreeSet;

use crate::base::shell::quote;
use crate::report::Root;

/// With more units than this that take the same command, it is shown once, in a loop.
const MOST_ALIKE_LISTED: usize = 8;

/// The commands that generate the stacks of these units.
pub fn generate_stacks(units: &[&Root]) -> Vec<String> {
    let stacks: BTreeSet<_> = units.iter().filter_map(|unit| unit.terragrunt.as_ref()?.stack.as_deref()).collect();
    stacks.into_iter().map(|stack| in_dir(stack, "terragrunt stack generate")).collect()
}

/// Runs `command_line` in each unit, after the units that it depends on. `run --all` would take in units that the run
/// did not, and is spelled differently from version to version.
pub fn commands(units: &[&Root], command_line: impl Fn(&Root) -> String) -> Vec<String> {
    let mut lines = Vec::from_iter(ordered(units).into_iter().map(|unit| (unit.path.as_str(), command_line(unit))));
    lines.dedup();
    match &lines[..] {
        [(_, first), ..] if lines.len() > MOST_ALIKE_LISTED && lines.iter().all(|(_, line)| line == first) => {
            let paths = Vec::from_iter(lines.iter().map(|(path, _)| quote(path))).join(" ");
            vec![format!("for unit in {paths}; do (cd \"$unit\" && {first}) || break; done")]
        }
        _ => lines.iter().map(|(path, line)| in_dir(path, line)).collect(),
    }
}

/// Where a script is to be run: in each unit that a stack makes of its directory, and where it is unless that is
/// only their template.
pub fn copies_of(script: &str, units: &[&Root]) -> Vec<String> {
    let (dir, name) = script.rsplit_once('/').unwrap_or((".", script));
    let is_copy = |unit: &&&Root| unit.terragrunt.as_ref().is_some_and(|known| known.source.as_deref() == Some(dir));
    let mut copies = Vec::from_iter(units.iter().filter(is_copy).map(|unit| format!("{}/{name}", unit.path)));
    if copies.is_empty() || units.iter().any(|unit| unit.path == dir) {
        copies.push(script.to_owned());
    }
    copies
}

fn in_dir(path: &str, line: &str) -> String {
    if path == "." { line.to_owned() } else { format!("(cd {} && {line})", quote(path)) }
}

/// Units in a cycle, which Terragrunt refuses, keep their order.
fn ordered<'a>(units: &[&'a Root]) -> Vec<&'a Root> {
    let (mut waiting, mut done) = (units.to_vec(), Vec::new());
    while !waiting.is_empty() {
        let paths: BTreeSet<_> = waiting.iter().map(|unit| &unit.path).collect();
        let is_ready = |unit: &&Root| {
            unit.terragrunt.iter().flat_map(|known| &known.dependencies).all(|other| !paths.contains(other))
        };
        let (ready, rest): (Vec<_>, Vec<_>) = waiting.into_iter().partition(is_ready);
        waiting = if ready.is_empty() {
            done.extend(rest);
            Vec::new()
        } else {
            rest
        };
        done.extend(ready);
    }
    done
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::TerragruntUnit;

    fn unit(path: &str, dependencies: &[&str]) -> Root {
        let dependencies = dependencies.iter().map(|&path| path.to_owned()).collect();
        let root = serde_json::json!({ "path": path, "label": path, "program": "tofu" });
        Root {
            terragrunt: Some(TerragruntUnit { dependencies, stack: None, source: None }),
            ..serde_json::from_value(root).unwrap()
        }
    }

    #[test]
    fn a_unit_comes_after_what_it_depends_on() {
        let units = [unit("app", &["db", "elsewhere"]), unit("db", &["my vpc"]), unit("my vpc", &[])];
        let lines = commands(&Vec::from_iter(&units), |_| "x".to_owned());
        assert_eq!(lines, ["(cd 'my vpc' && x)", "(cd db && x)", "(cd app && x)"]);
        assert_eq!(ordered(&[&unit("a", &["b"]), &unit("b", &["a"])]).len(), 2);
    }

    #[test]
    fn many_units_share_one_loop() {
        let units = Vec::from_iter((0..9).map(|at| unit(&at.to_string(), &[&(at + 1).to_string()])));
        let lines = commands(&Vec::from_iter(&units), |_| "x".to_owned());
        assert_eq!(lines, [r#"for unit in 8 7 6 5 4 3 2 1 0; do (cd "$unit" && x) || break; done"#]);
    }
}
