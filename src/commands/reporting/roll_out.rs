//! What a person must do next, in order. It follows from the rest of the report, so a merged one has its own.

use std::collections::BTreeSet;

use crate::base::text::counted;
use crate::model::{Command, Kind, Level, RootResult, StepKind, Verdict};
use crate::report::{Action, Report, Root};

/// With more roots than this that all take the same command, one stands for all.
const ALIKE_SPELLED_OUT: usize = 4;
const MOST_SPELLED_OUT: usize = 60;
const CLEAN: &str = "Once every workspace is applied, delete the steps that have done their work.";

impl Report {
    /// Fills `actions`.
    pub fn advise(&mut self) {
        let mut actions = Vec::new();
        let mut add = |text: &str, commands: Vec<String>| actions.push(Action { text: text.to_owned(), commands });
        let (verdict, manual) = (self.verification.verdict, self.count(Kind::Manual));
        let passed = matches!(verdict, Verdict::Clean | Verdict::Expected);
        if self.command == Command::Upgrade && self.files.is_empty() && self.steps.is_empty() && manual == 0 {
            if passed || verdict == Verdict::NotRun {
                return;
            }
        } else if self.dry_run {
            add("Nothing was written. Run the same command without `--dry-run`.", Vec::new());
        }

        if manual > 0 {
            add(&format!("Resolve the {} below.", counted(manual, "manual item")), Vec::new());
        }
        match verdict {
            Verdict::Destructive => {
                add("Do not apply yet. Remove the cause of each destroy or replacement.", Vec::new())
            }
            Verdict::Changed => add(
                "Remove the cause of each difference in the plan, or accept it with a reason in `tfhop.toml`.",
                Vec::new(),
            ),
            Verdict::Failed => add("Fix what stopped the verification.", self.tfhop("doctor")),
            _ => {}
        }
        let is_saved_plan = |result: &RootResult| result.level == Level::Plan && result.terraform.is_none();
        if self.command == Command::Verify && !self.unverified().is_empty() {
            add(
                "This is one shard. What to apply follows from all of them together.",
                vec!["tfhop report SHARD.json...".to_owned()],
            );
        } else if self.command == Command::Verify && self.verification.roots.iter().any(is_saved_plan) {
            match passed && manual == 0 {
                true => add("Apply the saved plan that this JSON came from, and no other.", Vec::new()),
                false => add("Plan again, and verify that plan before you apply it.", Vec::new()),
            }
            if self.has(is_cleaned) {
                add(CLEAN, self.tfhop("clean"));
            }
        } else if self.roots.is_empty() {
            if !self.upgrades.is_empty() {
                add(
                    "This is a reusable module. Release it, then run `tfhop upgrade` in each root that calls it.",
                    Vec::new(),
                );
            }
        } else {
            if self.command == Command::Upgrade && self.verification.level < Level::Plan && !self.steps.is_empty() {
                let text = "Run the same upgrade with access to the state, and without `--no-verify` or \
                    `--validate-only`. That completes the state steps and verifies them.";
                add(text, Vec::new());
            } else if manual > 0 || !passed || self.verification.level < Level::Plan {
                add("Verify the code against the real state.", self.tfhop("verify"));
            }
            self.roll_out(&mut add);
        }
        if self.command == Command::Upgrade || !self.upgrades.is_empty() {
            let restore = if self.has(StepKind::is_state_edit) { self.tfhop("state restore") } else { Vec::new() };
            let text = "To go back before the apply, run this or revert the commit. After it, the old provider may \
                not read the state, so also put the backup back with `state push -force`.";
            add(text, [restore, vec!["tfhop undo".to_owned()]].concat());
        }
        self.actions = actions;
    }

    /// From the backup to the clean-up.
    fn roll_out(&self, add: &mut impl FnMut(&str, Vec<String>)) {
        let (edits, scripts) = (self.has(StepKind::is_state_edit), self.has(StepKind::is_command));
        if edits || scripts {
            add(
                "Freeze every pipeline that applies these roots: old code on edited state plans duplicates.",
                Vec::new(),
            );
        }
        add("Back up the state. The copy holds secrets, so keep it private.", self.tfhop("state backup"));
        if edits {
            add(
                "Edit the state, then merge this change. tfhop shows the edits and asks first.",
                self.tfhop("state apply"),
            );
        }
        let settings: BTreeSet<_> = self.roots.iter().flat_map(|root| &root.settings).collect();
        let settings = settings.iter().map(|key| format!("`{key}`")).reduce(|all, key| format!("{all} and {key}"));
        let settings = settings.map(|keys| format!(" Use each root's {keys} from `tfhop.toml`.")).unwrap_or_default();
        if self.command != Command::Moves {
            let text =
                format!("Install the new provider. Commit the lock file with any hashes that this adds.{settings}");
            add(&text, self.commands("init", |root| &root.init_options));
        }
        if scripts {
            let files = self.steps.iter().filter(|step| step.kind.is_command()).filter_map(|s| s.file.as_deref());
            let commands = files.collect::<BTreeSet<_>>().into_iter().map(|file| join(["sh", file]));
            add("Run the state commands, then merge this change.", commands.collect());
        }
        let text = match edits || scripts {
            true => "Apply, after checking that the plan is the one described here. Then unfreeze the pipelines.",
            false => "Apply, after checking that the plan is the one described here.",
        };
        add(&format!("{text}{settings}"), self.commands("apply", |root| &root.plan_options));
        if self.has(is_cleaned) {
            add(CLEAN, self.tfhop("clean"));
        }
    }

    fn has(&self, wanted: fn(StepKind) -> bool) -> bool {
        self.steps.iter().any(|step| wanted(step.kind))
    }

    fn tfhop(&self, command: &str) -> Vec<String> {
        vec![format!("tfhop {command} {}", join(&self.options)).trim_end().to_owned()]
    }

    /// One Terraform command for each root.
    fn commands(&self, command: &str, options: fn(&Root) -> &[String]) -> Vec<String> {
        let spell = |root: &Root, path: &str| {
            let workspace = root.workspace.as_ref().filter(|_| command != "init");
            let workspace = workspace.map(|name| format!("TF_WORKSPACE={}", join([name])));
            let dir = (path != ".").then(|| join([format!("-chdir={path}")]));
            let words =
                [workspace, Some(join([&root.program])), dir, Some(command.to_owned()), Some(join(options(root)))];
            words.into_iter().flatten().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
        };
        let (count, first) = (self.roots.len(), spell(&self.roots[0], "."));
        if count > ALIKE_SPELLED_OUT && self.roots.iter().all(|root| spell(root, ".") == first) {
            return vec![format!("{first}  # in each of the {count} roots")];
        }
        if count > MOST_SPELLED_OUT {
            return vec![format!(
                "# `{command}` in each of the {count} roots, as `roots` in the JSON report describes them"
            )];
        }
        let mut commands: Vec<_> = self.roots.iter().map(|root| spell(root, &root.path)).collect();
        commands.dedup();
        commands
    }
}

fn is_cleaned(kind: StepKind) -> bool {
    matches!(kind, StepKind::Import | StepKind::Removed) || kind.is_command()
}

/// Quoted for a POSIX shell where needed.
fn join(words: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let quote = |word: &str| match word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=./:@,".contains(c)) {
        true => word.to_owned(),
        false => format!("'{}'", word.replace('\'', r"'\''")),
    };
    words.into_iter().map(|word| quote(word.as_ref())).collect::<Vec<_>>().join(" ")
}
