//! Writes edited code back into the `generate` block that it came from, and a raised pin to where it is written.

use std::ops::Range;

use super::splice::{Place, Splice, WrittenBack, line_breaks};
use crate::base::diff;
use crate::hcl::Document;
use crate::project::embedded::SpelledText;
use crate::project::template::{Span, Template};

/// The place of a line of the code.
pub fn place(template: &Template, code: &str, line: usize) -> Place {
    let above = String::from_iter(code.split_inclusive('\n').take(line.saturating_sub(1)));
    Place { below: line_breaks(&template.write(&above)), ..Place::of(&template.span) }
}

/// `raw` is the template as it stands in its file.
pub fn template(template: &Template, raw: &str, before: &str, after: &str) -> WrittenBack {
    if template.write(before) != raw || !template.keeps_branches(before, after) {
        let refusal = Some("the edits of this template might not hold for each of its branches");
        return WrittenBack { refusal, ..WrittenBack::default() };
    }
    // Only the lines that differ are replaced, since an interpolation in another may get an edit of its own.
    let text = template.write(after);
    let [old, new] = [raw, &text].map(|text| Vec::from_iter(text.split_inclusive('\n')));
    let offset = |line: usize| template.span.range.start + old[..line].iter().map(|line| line.len()).sum::<usize>();
    let splice = |(removed, added): (Range<usize>, Range<usize>)| {
        let at = Span { host: template.span.host.clone(), range: offset(removed.start)..offset(removed.end) };
        Splice { at, text: new[added].concat() }
    };
    let splices = diff::changes(&old, &new).into_iter().map(splice).collect();
    WrittenBack { splices, ..WrittenBack::default() }
}

pub fn pin(pin: &SpelledText, after: &str) -> WrittenBack {
    let splice = || {
        let document = Document::parse(after.as_bytes()).ok()?;
        let raised = document.body.items.first()?.values().next()?.entry("version")?.as_string()?;
        let mut pin = pin.clone();
        let index = pin.replace(0..pin.text().len(), &raised)?;
        let (text, at) = pin.pieces.swap_remove(index);
        Some(Splice { at: at?, text })
    };
    let splices = Vec::from_iter(splice());
    let refusal = splices.is_empty().then_some("Terragrunt puts that text together");
    WrittenBack { splices, refusal, objections: Vec::new() }
}
