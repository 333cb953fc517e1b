//! Ranges of a text that are to be masked.

use std::ops::Range;

/// Sorts the spans, and joins those that overlap or touch.
pub fn merged(mut spans: Vec<Range<usize>>) -> Vec<Range<usize>> {
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, last| {
        let touches = next.start <= last.end;
        if touches {
            last.end = last.end.max(next.end);
        }
        touches
    });
    spans
}

/// `text` with each of its [`merged`] spans replaced by what `mask` makes of it.
pub fn replace(text: &str, spans: Vec<Range<usize>>, mask: impl Fn(&str) -> String) -> String {
    let (mut masked, mut copied) = (String::new(), 0);
    for span in merged(spans) {
        masked += &text[copied..span.start];
        masked += &mask(&text[span.clone()]);
        copied = span.end;
    }
    masked + &text[copied..]
}
