//! What a person must do next, in order. It follows from the rest of the report, so a merged one has its own.

use std::cell::Cell;
use std::collections::BTreeSet;

use super::units;
use crate::base::shell::quote;
use crate::base::text::counted;
use crate::model::{Command, Kind, Level, RootResult, StepKind, Verdict};
use crate::report::{Action, Report, Root};

/// If more roots than this all take the same command, it is shown once.
const MOST_ALIKE_LISTED: usize = 4;
/// With more roots than this, no commands are listed.
const MOST_LISTED: usize = 60;
const CLEAN: &str = "Once every workspace is applied, delete the steps that have done their work.";

/// The report's `actions`: what to resolve, how to roll the change out, and how to go back.
pub fn next_actions(report: &Report) -> Vec<Action> {
    let mut actions = Vec::new();
    let later = Cell::new(false);
    let mut add = |text: &str, commands: Vec<String>| {
        actions.push(Action { text: text.to_owned(), later: later.get(), commands })
    };
    let (verdict, manual) = (report.verification.verdict, report.count(Kind::Manual));
    let passed = matches!(verdict, Verdict::Clean | Verdict::Expected);
    if report.command == Command::Upgrade && report.files.is_empty() && report.steps.is_empty() && manual == 0 {
        if (passed || verdict == Verdict::NotRun) && !report.misses_deployments() {
            return Vec::new();
        }
    } else if report.dry_run {
        add("Nothing was written. Run the same command without `--dry-run`.", Vec::new());
    }

    if manual > 0 {
        add(&format!("Resolve the {}.", counted(manual, "manual item")), Vec::new());
    }
    match verdict {
        Verdict::Destructive => add("Do not apply yet. Remove the cause of each destroy or replacement.", Vec::new()),
        Verdict::Changed => add(
            "Remove the cause of each difference in the plan, or accept it with a reason in `tfhop.toml`.",
            Vec::new(),
        ),
        Verdict::Failed => add("Fix what stopped the verification.", tfhop(report, "doctor")),
        _ => {}
    }
    let results = &report.verification.roots;
    if results.iter().any(|result| result.verdict == Verdict::NotRun && !result.dependencies.is_empty()) {
        let text = "Some units are not verified, because outputs that they read are mocked or will change. Apply \
            what they depend on, then verify again before you apply them.";
        add(text, Vec::new());
    }
    let missed = || report.unplanned.iter().filter(|other| !other.narrowed);
    if missed().any(|other| other.label != other.root) {
        let text = "Plan the other states: run the same command with `--workspace` or `--backend-config` for each, or \
            list them with their variables in `tfhop.toml`. Either also leaves out those that you do not name.";
        add(text, Vec::new());
    }
    if missed().any(|other| other.label == other.root) {
        add("Run the same command in each root that was not planned, before it is applied.", Vec::new());
    }
    let is_saved_plan = |result: &RootResult| result.level == Level::Plan && result.terraform.is_none();
    if report.command == Command::Verify && !unverified(report).is_empty() {
        add(
            "This is one shard. What to apply follows from all of them together.",
            vec!["tfhop report SHARD.json...".to_owned()],
        );
    } else if report.command == Command::Verify && report.verification.roots.iter().any(is_saved_plan) {
        match passed && manual == 0 {
            true => add("Apply the saved plan that this JSON came from, and no other.", Vec::new()),
            false => add("Plan again, and verify that plan before you apply it.", Vec::new()),
        }
        if has_step(report, is_cleaned) {
            add(CLEAN, tfhop(report, "clean"));
        }
    } else if report.roots.is_empty() {
        if report.has_upgrades() {
            add(
                "This is a reusable module. Release it, then run `tfhop upgrade` in each root that calls it.",
                Vec::new(),
            );
        }
    } else {
        if report.command == Command::Upgrade && report.verification.level < Level::Plan && !report.steps.is_empty() {
            let text = "Run the same upgrade with access to the state, and without `--no-verify` or \
                `--validate-only`. That completes the state steps and verifies them.";
            add(text, Vec::new());
        } else if manual > 0 || !passed || report.verification.level < Level::Plan {
            add("Verify the code against the real state.", tfhop(report, "verify"));
        }
        later.set(manual > 0 || !passed || report.verification.level < Level::Plan);
        roll_out(report, &mut add);
    }
    if report.command == Command::Upgrade && report.roots.is_empty() {
        add("To go back, run this or revert the commit.", vec!["tfhop undo".to_owned()]);
    } else if report.command == Command::Upgrade || report.has_upgrades() {
        let restore =
            if has_step(report, StepKind::is_state_edit) { tfhop(report, "state restore") } else { Vec::new() };
        let text = "To go back before the apply, run this or revert the commit. After it, the old provider may \
            not read the state, so also put the backup back with `tfhop state restore --force --backup FILE`.";
        add(text, [restore, vec!["tfhop undo".to_owned()]].concat());
    }
    actions
}

/// Adds the actions from the backup of the state to the clean-up.
fn roll_out(report: &Report, add: &mut impl FnMut(&str, Vec<String>)) {
    let (edits, scripts) = (has_step(report, StepKind::is_state_edit), has_step(report, StepKind::is_command));
    if edits || scripts {
        add("Freeze every pipeline that applies these roots: old code on edited state plans duplicates.", Vec::new());
    }
    add("Back up the state. The copy holds secrets, so keep it private.", tfhop(report, "state backup"));
    if edits {
        add(
            "Edit the state, then merge this change. tfhop shows the edits and asks first.",
            tfhop(report, "state apply"),
        );
    }
    let settings: BTreeSet<_> = report.roots.iter().flat_map(|root| &root.settings).collect();
    let settings = settings.iter().map(|key| format!("`{key}`")).reduce(|all, key| format!("{all} and {key}"));
    let settings = settings.map(|keys| format!(" Use each root's {keys} from `tfhop.toml`.")).unwrap_or_default();
    let (units, roots): (Vec<_>, Vec<_>) = report.roots.iter().partition(|root| root.terragrunt.is_some());
    let stacks = units::generate_stacks(&units);
    if !stacks.is_empty() {
        add("Generate the stacks again, so that their units get the new files.", stacks);
    }
    let commands = |command, options: fn(&Root) -> &[String]| {
        let touch = if command == "init" { "touch -c terragrunt.hcl && " } else { "" };
        let for_unit =
            |unit: &Root| format!("{touch}{}", command_line(unit, "terragrunt", ".", command, options(unit)));
        [terraform_commands(&roots, command, options), units::commands(&units, for_unit)].concat()
    };
    if report.command != Command::Moves {
        let what = match (report.upgrades.is_empty(), report.module_upgrades.is_empty()) {
            (_, true) => "provider",
            (true, false) => "modules",
            (false, false) => "provider and modules",
        };
        let cache =
            if units.is_empty() { "" } else { " Without `touch`, Terragrunt may go by the lock file in its cache." };
        let text = format!("Install the new {what}. Commit the lock file with any hashes that this adds.");
        add(&format!("{text}{cache}{settings}"), commands("init", |root| &root.init_options));
    }
    if scripts {
        let files = report.steps.iter().filter(|step| step.kind.is_command()).filter_map(|s| s.file.as_deref());
        let files = files.collect::<BTreeSet<_>>().into_iter().flat_map(|file| units::copies_of(file, &units));
        let commands = files.map(|file| script_command(&file, &roots));
        add("Run the state commands, then merge this change.", commands.collect());
    }
    let text = match edits || scripts {
        true => "Apply, after checking that the plan is the one described here. Then unfreeze the pipelines.",
        false => "Apply, after checking that the plan is the one described here.",
    };
    add(&format!("{text}{settings}"), commands("apply", |root| &root.plan_options));
    if has_step(report, is_cleaned) {
        add(CLEAN, tfhop(report, "clean"));
    }
}

/// A script's commands need the variables that `init` needs, and Terraform and tfhop both take them from the environment.
fn script_command(file: &str, roots: &[&Root]) -> String {
    let dir = file.rsplit_once('/').map_or(".", |(dir, _)| dir);
    let options = roots.iter().find(|root| root.path == dir).into_iter().flat_map(|root| &root.init_options);
    let variables = join(&Vec::from_iter(options.filter(|option| option.starts_with("-var")).cloned()));
    let setting = if variables.is_empty() { variables } else { format!("TF_CLI_ARGS={} ", quote(&variables)) };
    format!("{setting}sh {}", quote(file))
}

fn has_step(report: &Report, wanted: fn(StepKind) -> bool) -> bool {
    report.steps.iter().any(|step| wanted(step.kind))
}

/// A tfhop command with the run's Terraform options.
fn tfhop(report: &Report, command: &str) -> Vec<String> {
    vec![format!("tfhop {command} {}", join(&report.options)).trim_end().to_owned()]
}

/// One Terraform command for each root.
fn terraform_commands(roots: &[&Root], command: &str, options: fn(&Root) -> &[String]) -> Vec<String> {
    let command_line = |root: &Root, path: &str| command_line(root, &root.program, path, command, options(root));
    let Some(first) = roots.first().map(|root| command_line(root, ".")) else { return Vec::new() };
    let count = roots.len();
    if count > MOST_ALIKE_LISTED && roots.iter().all(|root| command_line(root, ".") == first) {
        return vec![format!("{first}  # in each of the {count} roots")];
    }
    if count > MOST_LISTED {
        return vec![format!(
            "# `{command}` in each of the {count} roots, as `roots` in the JSON report describes them"
        )];
    }
    let mut commands: Vec<_> = roots.iter().map(|root| command_line(root, &root.path)).collect();
    commands.dedup();
    commands
}

fn command_line(root: &Root, program: &str, path: &str, command: &str, options: &[String]) -> String {
    // A unit's configuration may read the workspace from the environment, even for its backend.
    let workspace = root.workspace.as_ref().filter(|_| command != "init" || root.terragrunt.is_some());
    let workspace = workspace.map(|name| format!("TF_WORKSPACE={}", quote(name)));
    let dir = (path != ".").then(|| quote(&format!("-chdir={path}")));
    let words = [workspace, Some(quote(program)), dir, Some(command.to_owned()), Some(join(options))];
    words.into_iter().flatten().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// Whether `tfhop clean` deletes such a step once it is applied.
fn is_cleaned(kind: StepKind) -> bool {
    matches!(kind, StepKind::Import | StepKind::Removed) || kind.is_command()
}

/// The words as one line for a POSIX shell.
fn join(words: &[String]) -> String {
    words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

/// The roots and modules that have no result.
pub fn unverified(report: &Report) -> Vec<&str> {
    let results = &report.verification.roots;
    let (labels, dirs): (BTreeSet<_>, BTreeSet<_>) = results.iter().map(|root| (&root.label, &root.root)).unzip();
    let roots = report.roots.iter().map(|root| &root.label).filter(|label| !labels.contains(label));
    roots.chain(report.modules.iter().filter(|dir| !dirs.contains(dir))).map(String::as_str).collect()
}

#[cfg(unix)]
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_reads_the_options_of_a_command_back() {
        let options = ["--workspace", "", "--var-file", "it's $HOME.tfvars"].map(str::to_owned).to_vec();
        let command = tfhop(&Report { options, ..Report::default() }, "verify").remove(0);
        let shell = std::process::Command::new("sh").args(["-c", &format!("printf '<%s>' {command}")]).output();
        assert_eq!(shell.unwrap().stdout, b"<tfhop><verify><--workspace><><--var-file><it's $HOME.tfvars>");
    }
}
