//! Unified diffs.

use std::fmt::Write;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

const CONTEXT_LINES: usize = 3;

/// One version of a file. Its `lines` are compared, and the matching ones of `shown`, in which secrets are masked, are
/// printed.
#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub lines: &'a [&'a str],
    pub shown: &'a [&'a str],
}

/// The hunks, without file names.
pub fn unified(old: Side, new: Side) -> String {
    let changes = changes(old.lines, new.lines);
    let mut text = String::new();
    for hunk in changes.chunk_by(|(above, _), (below, _)| below.start - above.end <= 2 * CONTEXT_LINES) {
        let (first, last) = (&hunk[0], &hunk[hunk.len() - 1]);
        let (above, below) = (first.0.start.min(CONTEXT_LINES), (old.lines.len() - last.0.end).min(CONTEXT_LINES));
        text.push_str("@@ -");
        add_range(&mut text, first.0.start - above..last.0.end + below);
        text.push_str(" +");
        add_range(&mut text, first.1.start - above..last.1.end + below);
        text.push_str(" @@\n");
        let mut done = first.1.start - above;
        for (removed, added) in hunk {
            add_lines(&mut text, ' ', &new.shown[done..added.start]);
            add_lines(&mut text, '-', &old.shown[removed.clone()]);
            add_lines(&mut text, '+', &new.shown[added.clone()]);
            done = added.end;
        }
        add_lines(&mut text, ' ', &new.shown[done..done + below]);
    }
    text
}

/// Each run of old lines that differs, with the new lines in its place.
pub fn changes(old: &[&str], new: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    if old.is_empty() || new.is_empty() {
        return Vec::from_iter((old != new).then_some((0..old.len(), 0..new.len())));
    }
    let mut input = InternedInput::default();

    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);
    let wide = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| (wide(hunk.before), wide(hunk.after))).collect()
}

fn add_range(text: &mut String, lines: Range<usize>) {
    _ = match lines.len() {
        0 => write!(text, "{},0", lines.start),
        1 => write!(text, "{}", lines.start + 1),
        count => write!(text, "{},{count}", lines.start + 1),
    };
}

fn add_lines(text: &mut String, sign: char, lines: &[&str]) {
    for line in lines {
        text.push(sign);
        text.push_str(line);
        text.push('\n');
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diff(old: &str, new: &str) -> String {
        let [old, new] = [old, new].map(|text| text.split_whitespace().collect::<Vec<_>>());
        unified(Side { lines: &old, shown: &old }, Side { lines: &new, shown: &new }).replace('\n', "|")
    }

    #[test]
    fn hunks_are_those_of_diff_u() {
        assert_eq!(diff("a b", "a b"), "");
        assert_eq!(diff("", "a"), "@@ -0,0 +1 @@|+a|");
        assert_eq!(diff("a b", ""), "@@ -1,2 +0,0 @@|-a|-b|");
        assert_eq!(diff("a 1 2 3 4 5 6 b", "A 1 2 3 4 5 6"), "@@ -1,8 +1,7 @@|-a|+A| 1| 2| 3| 4| 5| 6|-b|");
        assert_eq!(
            diff("a 1 2 3 4 5 6 7 b", "1 2 3 4 5 6 7 B"),
            "@@ -1,4 +1,3 @@|-a| 1| 2| 3|@@ -6,4 +5,4 @@| 5| 6| 7|-b|+B|"
        );
    }
}
