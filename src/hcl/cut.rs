//! Adds, replaces or takes out elements of a list or object that is written out, leaving the rest of its text.

use super::build::Entry;
use super::expr::{Expr, Kind, Writer};
use super::lexer::{Lexer, Token, comments};

impl Expr {
    /// This list with `elements` in place of the one at `position`.
    pub fn spliced(&self, position: usize, elements: &[Expr]) -> Expr {
        let Some((last, others)) = elements.split_last() else { return self.without(&[position]) };
        let before = self.gap(position);
        let separator = before.rfind('\n').map_or_else(
            || ", ".to_owned(),
            |end| format!(",{}", &before[end - usize::from(before[..end].ends_with('\r'))..]),
        );
        let mut writer = Writer::default();
        for (index, child) in self.children().enumerate() {
            writer.text(self.gap(index));
            for other in others.iter().filter(|_| index == position) {
                writer.child(other.clone()).text(&separator);
            }
            writer.child(if index == position { last } else { child }.clone());
        }
        writer.text(self.gap(self.children().len())).finish(Kind::Array)
    }

    /// This object with `value` under `key`: in place of the value that it has there, or else at its end.
    pub fn with_entry(&self, key: &Expr, value: &Expr) -> Expr {
        let entries = self.entries().unwrap_or_default();
        let is_same = |own: &Expr| key.as_str().map_or_else(|| own.same_as(key), |name| own.spells(&name));
        if let Some(position) = entries.iter().rposition(|(own, _)| is_same(own)) {
            return if entries[position].1.is(value) {
                self.clone()
            } else {
                self.with_child(2 * position + 1, value.clone())
            };
        }
        let (new, count) = (Entry::keyed(key.clone(), value.clone()), self.children().len());
        let last = self.gap(count);
        let Some(end) = last.rfind('\n') else {
            let old = entries.into_iter().map(|(key, value)| Entry::keyed(key.clone(), value.clone()));
            return Expr::object(&Vec::from_iter(old.chain([new])), count > 0);
        };
        let mut writer = Writer::default();
        for (index, child) in self.children().enumerate() {
            writer.text(self.gap(index)).child(child.clone());
        }
        new.write_line(writer.text(&last[..=end]), "");
        writer.text(&last[end + 1..]).finish(Kind::Object)
    }

    /// The comments above and beside the element or value `child` of this list or object.
    pub fn comments_of(&self, child: &Expr) -> (Vec<String>, Option<String>) {
        let Some(index) = self.children().position(|own| own.is(child)) else { return (Vec::new(), None) };
        let before = self.gap(if *self.kind() == Kind::Object { index.saturating_sub(1) } else { index });
        let above = comments(before.split_once('\n').map_or("", |(_, rest)| rest)).into_iter().map(str::to_owned);
        let beside = self.gap(index + 1).split_once('\n').map_or("", |(line, _)| line);
        // A comment that goes on in the next line cannot be cut off there.
        match beside.contains("/*") || before.contains("/*") {
            true => (Vec::new(), None),
            false => (above.collect(), comments(beside).first().map(|comment| comment.trim_end().to_owned())),
        }
    }

    /// This list or object without the elements at these positions. Comments stay.
    pub fn without(&self, positions: &[usize]) -> Expr {
        let stride = if *self.kind() == Kind::Object { 2 } else { 1 };
        let count = self.children().len();
        let mut writer = Writer::default();
        let mut gap = self.gap(0).to_owned();
        for first in (0..count).step_by(stride) {
            let after = self.gap(first + stride);
            if !positions.contains(&(first / stride)) {
                for index in first..first + stride {
                    writer.text(if index == first { &gap } else { self.gap(index) }).child(self.child(index).clone());
                }
                gap = after.to_owned();
                continue;
            }
            let comma = Lexer::new(after).find(|(token, _)| *token == Token::Comma).map(|(_, range)| range);
            let after =
                comma.map_or_else(|| after.to_owned(), |comma| [&after[..comma.start], &after[comma.end..]].concat());
            let rest = after.trim_start_matches([' ', '\t']);
            let before = gap.trim_end_matches([' ', '\t']);
            gap = match rest.strip_prefix("\r\n").or(rest.strip_prefix('\n')) {
                // The blank lines around the element neither double up nor open or close the collection.
                Some(next_line) if before.ends_with('\n') => {
                    let ends_blank = before[..before.len() - 1].trim_end_matches([' ', '\t', '\r']).ends_with('\n');
                    match next_line.split_once('\n') {
                        Some((line, rest))
                            if line.trim().is_empty() && (ends_blank || before.trim().len() == 1 && first == 0) =>
                        {
                            [before, rest].concat()
                        }
                        None if ends_blank && first + stride == count => {
                            [&before[..=before[..before.len() - 1].rfind('\n').unwrap_or_default()], next_line].concat()
                        }
                        _ => [before, next_line].concat(),
                    }
                }
                Some(_) => [before, rest].concat(),
                None if first + stride == count && !gap.contains('\n') => {
                    [before.trim_end_matches(','), &after].concat()
                }
                None => [&gap, rest].concat(),
            };
        }
        let is_blank = gap.len() > 2 && gap.starts_with(['[', '{']) && gap[1..gap.len() - 1].trim().is_empty();
        let gap = if is_blank { [&gap[..1], &gap[gap.len() - 1..]].concat() } else { gap };
        writer.text(&gap).finish(self.kind().clone())
    }
}
