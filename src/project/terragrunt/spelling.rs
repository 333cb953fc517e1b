//! Finds where the pieces of a string are written, so that a version in it can be edited there.

use std::sync::Arc;

use regex::Regex;

use super::evaluate::{Evaluator, Scope, Value};
use crate::base::text::decode_lossy;
use crate::hcl::Piece;
use crate::project::call_graph::SourceFile;
use crate::project::embedded::SpelledText;
use crate::project::template::Span;
use crate::project::walk::{FileRole, role_of};

impl Evaluator<'_> {
    /// A string with the places where its pieces are written. `None` if it cannot be worked out.
    pub fn spelled(&self, value: &Value, at: Span) -> Option<SpelledText> {
        let mut pieces = Vec::new();
        self.with_environment(|| self.spell(value, &mut pieces))?;
        Some(SpelledText { at, pieces })
    }

    fn spell(&self, value: &Value, pieces: &mut Vec<(String, Option<Span>)>) -> Option<()> {
        let value = self.followed(value);
        // Text with an escape in it is not a slice of its file, and so has no place.
        let written = |text: &str, scope: &Scope| {
            (text.to_owned(), Some(scope.span(text)).filter(|span| scope.file.editable && !span.range.is_empty()))
        };
        match &value {
            Value::Code(expr, scope) if let Some(text) = expr.as_str() => {
                let (text, span) = written(&text, scope);
                let span =
                    span.or_else(|| self.find_in_data(&text).filter(|_| scope.span(expr.text()).range.is_empty()));
                pieces.push((text, span));
            }
            Value::Code(expr, scope) if let Some(parts) = expr.pieces() => {
                for part in parts {
                    match part {
                        Piece::Text(text) => pieces.push(written(&text, scope)),
                        Piece::Value(inner) => {
                            self.bounded(|| self.spell(&Value::Code(inner.clone(), scope.clone()), pieces))??
                        }
                    }
                }
            }
            _ => {
                let text = self.setting(&value)?;
                pieces.push((text.clone(), self.find_in_data(&text)));
            }
        }
        Some(())
    }

    /// Where a decoded string is written, if the files that are no HCL have it as a whole value just once.
    fn find_in_data(&self, text: &str) -> Option<Span> {
        let is_data = |file: &&Arc<SourceFile>| matches!(role_of(&file.path), None | Some(FileRole::Variables));
        let files = Vec::from_iter(self.reads.borrow().values().filter(is_data).cloned());
        let quoted = regex::escape(text);
        // A bare number would be decoded as one, and `6.10` would come back as `6.1`.
        let bare = if text.parse::<f64>().is_ok() { r"\A" } else { r"(?:^|:[ \t]+)" };
        let whole = Regex::new(&format!(r#"(?m)["']({quoted})["']|{bare}({quoted})[ \t]*(?:#|\r?$)"#)).ok()?;
        let mut found = Vec::new();
        for file in files.iter().filter(|file| !text.is_empty() && decode_lossy(&file.bytes).contains(text)) {
            let file = self.as_text(file)?;
            let ranges = whole.captures_iter(file.document().ok()?.source()).filter_map(|it| it.get(1).or(it.get(2)));
            found.extend(ranges.map(|it| file.editable.then(|| Span { host: file.path.clone(), range: it.range() })));
        }
        found.pop().filter(|_| found.is_empty())?
    }
}
