//! `# tfhop:ignore RULE…` comments.

use crate::hcl::{Document, Item};
use crate::project::SourceFile;
use crate::schema::type_matches;

const MARKER: &str = "tfhop:ignore";

/// The patterns above or inside one top-level block.
#[derive(Default)]
pub struct Ignores(Vec<String>);

impl Ignores {
    /// Those of the file's top-level item at `index`.
    pub fn of(file: &SourceFile, index: usize) -> Self {
        let has_marker = |document: &&Document| !file.is_json && document.source_of(index).contains(MARKER);
        file.document()
            .ok()
            .filter(has_marker)
            .map_or_else(Self::default, |document| Self::in_item(&document.body.items[index]))
    }

    fn in_item(item: &Item) -> Self {
        let patterns = |comment: &String| {
            let rest = comment.split_once(MARKER)?.1.lines().next().unwrap_or_default().trim_end_matches("*/");
            // Every id has a slash; any other word starts the author's reason.
            let words = rest.split([' ', '\t', ',']).filter(|word| !word.is_empty());
            Some(words.take_while(|word| word.contains(['/', '*'])).map(str::to_owned).collect::<Vec<_>>())
        };
        Self(item.all_comments().iter().filter_map(patterns).flatten().collect())
    }

    pub fn covers(&self, rule: &str) -> bool {
        self.0.iter().any(|pattern| type_matches(pattern, rule))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_count_and_a_reason_ends_the_ids() {
        let source = "# tfhop:ignore a/v2/x, a/v3/* because of b/v2/y\nb {\n  s = \"# tfhop:ignore c/v2/z\"\n}\n";
        let ignores = Ignores::in_item(&Document::parse(source.as_bytes()).unwrap().body.items[0]);
        let covered = ["a/v2/x", "a/v3/any", "a/v2/other", "b/v2/y", "c/v2/z"].map(|rule| ignores.covers(rule));
        assert_eq!(covered, [true, true, false, false, false]);
    }
}
