//! The steps as commands, for a Terraform without the blocks.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::guard;
use crate::base::shell::quote;
use crate::model::state_steps::{GUARD_VARIABLE, STAGING_FILE, staging_address, staging_blocks};
use crate::model::{Address, StateSteps};

pub const FILE_NAME: &str = "tfhop-steps.sh";

const PURPOSE: &str = r#"# State steps, written by tfhop. Run this once for each state, after `init` and with its workspace selected.
# Steps that are done are skipped, so it is safe to run again. Arguments, such as -var, go to each import.
export @GUARD@=true

in_state() {
  if listed=$("$terraform" state list -no-color "$1" 2>&1); then
    [ -n "$listed" ]
  else
    case $listed in *"Unknown "*) return 1 ;; esac
    printf '%s\n' "$listed" >&2
    exit 1
  fi
}
"#;

const START: &str = r#"set -eu
cd "$(dirname "$0")"
@PROGRAM@

(umask 077 && mkdir -p .tfhop/backups && echo '*' >.tfhop/.gitignore)
state=$("$terraform" state pull)
@BACKUP@
field() { printf '%s\n' "$state" | tr , '\n' | tr -d ' "' | sed -n "s/^$1://p" | head -n 1; }

case "$("$terraform" workspace show) $(field lineage)" in
"#;

const BACKUP: &str = r#"backup=.tfhop/backups/script-$(date +%Y%m%d-%H%M%S)-$$.tfstate
(umask 077 && printf '%s\n' "$state" >"$backup")
echo "The state is backed up in $backup, which is not encrypted.""#;

/// `state pull` decrypts, so tfhop makes the backup of an encrypted state.
const ENCRYPTED_BACKUP: &str =
    r#""${TFHOP:-tfhop}" state backup --backup-dir .tfhop/backups --workspace "$("$terraform" workspace show)""#;
const MAY_BE_ENCRYPTED: &str =
    r#"[ -n "${TF_ENCRYPTION:-}" ] || grep -qs key_provider ./*.tf ./*.tofu ./*.tf.json ./*.tofu.json"#;

/// The program of a unit's script.
pub const TERRAGRUNT: &str = "terragrunt";

/// Newer versions pass a command on only after `run --`. The settings keep Terraform's output as it is.
const THROUGH_TERRAGRUNT: &str = r#"terraform=through_terragrunt
if terragrunt --help | grep -q '^ *render '; then
  through_terragrunt() { TG_LOG_LEVEL=error TG_TF_FORWARD_STDOUT=true terragrunt run -- "$@"; }
else
  through_terragrunt() { TERRAGRUNT_LOG_LEVEL=error TERRAGRUNT_FORWARD_TF_STDOUT=true terragrunt "$@"; }
fi"#;

const OTHER_STATE: &str = r#"*)
  echo "These steps were written for another state. Run tfhop on this one first." >&2
  exit 1
  ;;
esac
"#;

/// The script for a root's states. `None` if no state has its steps as commands.
pub fn render(states: &[StateSteps], program: &str, is_encrypted: bool) -> Option<String> {
    states.iter().find(|state| state.scripted && !(state.imports.is_empty() && state.edits.is_empty()))?;
    let cases =
        states.iter().map(|state| ((state.workspace.as_str(), state.lineage.as_str()), commands(state, program)));
    let mut text = assemble(&PURPOSE.replace("@GUARD@", GUARD_VARIABLE), program, is_encrypted, cases.collect());
    _ = match states {
        [_] => writeln!(text, "rm -f {}", guard::FILE_NAME),
        _ => writeln!(text, "echo 'Once this has run for every state, delete {} if it is there.'", guard::FILE_NAME),
    };
    Some(text)
}

/// A script that backs the selected state up, and runs the lines for its workspace and lineage.
pub fn assemble(
    preamble: &str,
    program: &str,
    is_encrypted: bool,
    cases: BTreeMap<(&str, &str), Vec<String>>,
) -> String {
    let (encrypted, plain) = (ENCRYPTED_BACKUP.to_owned() + binary_option(program), BACKUP.replace('\n', "\n  "));
    let backup = match program {
        _ if is_encrypted => encrypted,
        // The run may have had the state from a file, which does not tell.
        "tofu" | TERRAGRUNT => format!("if {MAY_BE_ENCRYPTED}; then\n  {encrypted}\nelse\n  {plain}\nfi"),
        _ => BACKUP.to_owned(),
    };
    let program = match program {
        TERRAGRUNT => THROUGH_TERRAGRUNT.to_owned(),
        _ => format!("terraform=${{TERRAFORM:-{program}}}"),
    };
    let mut text =
        format!("#!/bin/sh\n{preamble}\n{}", START.replace("@PROGRAM@", &program).replace("@BACKUP@", &backup));
    for ((workspace, lineage), lines) in cases {
        _ = writeln!(text, "{})", quote(&format!("{workspace} {lineage}")));
        lines.iter().for_each(|line| _ = writeln!(text, "  {line}"));
        text.push_str("  ;;\n");
    }
    text + OTHER_STATE
}

/// What the script tells tfhop of its binary. For a unit, Terragrunt chooses it.
fn binary_option(program: &str) -> &'static str {
    if program == TERRAGRUNT { "" } else { r#" --terraform "$terraform""# }
}

fn commands(state: &StateSteps, program: &str) -> Vec<String> {
    let word = |address: &Address| quote(&address.to_string());
    let mut lines = Vec::new();
    if state.edits.iter().any(|edit| edit.to.is_some()) {
        lines.push("# Terraform has no command that changes a type.".to_owned());
        let options = format!("--yes --backup-dir .tfhop/backups --workspace {}", quote(&state.workspace));
        lines.push(format!(r#""${{TFHOP:-tfhop}}" state apply {options}{}"#, binary_option(program)));
    }
    // These come first, because nothing else works while the state holds a type that the provider has dropped.
    for old in state.edits.iter().filter(|edit| edit.to.is_none()).map(|edit| word(&edit.address)) {
        lines.push(format!(r#"if in_state {old}; then "$terraform" state rm {old}; fi"#));
    }
    let staging = staging_blocks(&state.imports);
    if !staging.is_empty() {
        lines.push(
            "# An import fails on references to siblings that are still missing, so these take a detour.".to_owned(),
        );
        lines.push(format!("trap 'rm -f {STAGING_FILE}' EXIT"));
        let blocks: String = staging.lines().map(|block| format!("\\\n    {} ", quote(block))).collect();
        lines.push(format!(r"printf '%s\n' {blocks}>{STAGING_FILE}"));
    }
    let var_files: String = state.var_files.iter().map(|file| quote(&format!("-var-file={file}")) + " ").collect();
    let mut moves = Vec::new();
    for (at, import) in state.imports.iter().enumerate() {
        let (to, id) = (word(&import.to), quote(&import.id));
        let run = |to: &str| format!(r#""$terraform" import {var_files}"$@" {to} {id}"#);
        lines.push(match staging_address(import, at).as_ref().map(word) {
            None => format!("in_state {to} || {}", run(&to)),
            Some(staged) => {
                moves.push(format!(r#"in_state {to} || "$terraform" state mv {staged} {to}"#));
                format!("in_state {to} || in_state {staged} || {}", run(&staged))
            }
        });
    }
    if !state.imports.is_empty() {
        moves
            .push("# An import blanks the outputs that it cannot work out, and other states may read them.".to_owned());
        moves.push(format!(r#""$terraform" refresh {var_files}"$@" >/dev/null"#));
    }
    [lines, moves].concat()
}
