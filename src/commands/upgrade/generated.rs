//! Warns of an edit to a file that another program writes.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::text::decode_lossy;
use crate::model::{FileChange, Finding, Kind};
use crate::project::Project;
use crate::project::walk::is_tfhops;

const RULE: &str = "tfhop/generated-file";
const FIRST_LINES: usize = 10;

/// A comment, or the `"//"` property that stands for one in JSON, that marks its whole file.
static MARK: LazyLock<Regex> = LazyLock::new(|| {
    let words = r"@generated|auto-?generated|automatically generated|(code|file|been|was) generated|^\W*generated (by|from|with)|do not (edit|modify)";
    Regex::new(&format!("(?i){words}")).expect("the pattern is valid")
});

pub fn findings(project: &Project, changes: &[FileChange]) -> Vec<Finding> {
    let finding = |change: &FileChange| {
        let text = decode_lossy(change.before.as_deref().filter(|_| !is_tfhops(&change.path))?);
        let is_heading = |line: &&str| {
            line.trim_start().starts_with(['#', '/', '*'])
                || matches!(line.trim(), "" | "{")
                || line.contains(r#""//""#)
        };
        let line = text.lines().take(FIRST_LINES).take_while(is_heading).position(|line| MARK.is_match(line))?;
        let name = project.relative(&change.path);
        let message = format!(
            "`{name}` says that it is generated. Make the same edits in what generates it, or they will be overwritten."
        );
        Some(Finding::new(RULE, Kind::Review, &name, line + 1, "", message))
    };
    changes.iter().filter_map(finding).collect()
}
