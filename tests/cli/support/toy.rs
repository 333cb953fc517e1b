//! The made-up `toy` packs in `fixtures/engine/rules`, which use every operation, and the cases beside them.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::{Run, Sandbox, files_under, repository};

/// The made-up module in `fixtures/fleet`, and its pack.
pub const FLEET: &str = "acme/fleet/toy";
pub const FLEET_PACK: &str = "fixtures/engine/rules/modules/acme/fleet/toy/v2";

/// Makes `../fleet` a git repository with a tag for each release. With `ships_pack`, the last one holds the pack.
pub fn fleet_repository(sandbox: &Sandbox, ships_pack: bool) -> PathBuf {
    let git = |arguments: &[&str]| Run::of(sandbox.command("git").args(["-C", "../fleet"]).args(arguments)).exits(0);
    sandbox.copy_in("fixtures/fleet/1.0.0", "../fleet");
    git(&["init"]);
    git(&["config", "user.name", "Test"]);
    git(&["config", "user.email", "test@example.com"]);
    let release = |tag: &str| [&["add", "."][..], &["commit", "--message", tag], &["tag", tag]].map(git);
    release("v1.0.0");
    git(&["rm", "-r", "."]);
    sandbox.copy_in("fixtures/fleet/2.0.0", "../fleet");
    if ships_pack {
        sandbox.copy_in(FLEET_PACK, "../fleet/tfhop/v2");
    }
    release("v2.0.0");
    sandbox.outside("fleet")
}

/// Takes the calls of [`FLEET`] to its second release.
pub fn upgrade_calls(sandbox: &Sandbox, more: &[&str]) -> Run {
    let (rules, goal) = (repository().join(FLEET_PACK), format!("{FLEET}@2.0.0"));
    let hop = ["upgrade", "--module", &goal, "--no-verify", "--format", "json", "--rules", rules.to_str().unwrap()];
    sandbox.tfhop(&[&hop[..], more].concat())
}

pub fn upgrade(sandbox: &Sandbox, more: &[&str]) -> Run {
    let rules = repository().join("fixtures/engine/rules");
    let hop = ["upgrade", "--provider", "toy", "--from", "1.4.0", "--to", "3.0.0", "--no-verify", "--format", "json"];
    sandbox.tfhop(&[&hop[..], &["--rules", rules.to_str().unwrap()], more].concat())
}

/// One file of `fixtures/engine`. `tests/cli/engine.rs` describes the format.
pub struct Case {
    /// The topic and the file's name without `.txt`, such as `values/literals`.
    pub name: String,
    pub path: PathBuf,
    pub text: String,
}

/// Every `.txt` file under `fixtures/engine`, in the order of their names.
pub fn cases() -> Vec<Case> {
    let dir = repository().join("fixtures/engine");
    let case = |(file, bytes): (String, Vec<u8>)| {
        let name = file.strip_suffix(".txt").filter(|name| !name.starts_with("rules/"))?.to_owned();
        // Git may check the files out with Windows line ends.
        let text = String::from_utf8(bytes).unwrap().replace("\r\n", "\n");
        Some(Case { name, path: dir.join(file), text })
    };
    let cases: Vec<Case> = files_under(&dir).into_iter().filter_map(case).collect();
    assert!(!cases.is_empty(), "there are no cases in {}", dir.display());
    cases
}

impl Case {
    /// The input files, by name.
    pub fn inputs(&self) -> BTreeMap<String, String> {
        let (mut files, mut name) = (BTreeMap::<String, String>::new(), None);
        for line in self.input_part().split_inclusive('\n') {
            match (line.trim_end().strip_prefix("-- ").and_then(|line| line.strip_suffix(" --")), &name) {
                (Some(next), _) => name = Some(next.to_owned()),
                (None, Some(name)) => files.entry(name.clone()).or_default().push_str(line),
                (None, None) => {}
            }
        }
        files
    }

    /// The text before the expected output.
    pub fn input_part(&self) -> &str {
        let end = ["-- want ", "-- findings --"].iter().filter_map(|mark| self.text.find(mark)).min();
        &self.text[..end.unwrap_or(self.text.len())]
    }
}
