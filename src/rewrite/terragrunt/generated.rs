//! Writes edited code back into the `generate` block that it came from, and a raised pin to where it is written.

use super::splice::{Place, Splice, WrittenBack, line_breaks};
use crate::hcl::Document;
use crate::project::embedded::SpelledText;
use crate::project::template::Template;

/// The place of a line of the code.
pub fn place(template: &Template, code: &str, line: usize) -> Place {
    let above = String::from_iter(code.split_inclusive('\n').take(line.saturating_sub(1)));
    Place { below: line_breaks(&template.write(&above)), ..Place::of(&template.span) }
}

/// `raw` is the template as it stands in its file.
pub fn template(template: &Template, raw: &str, before: &str, after: &str) -> WrittenBack {
    if template.write(before) != raw || !template.keeps_branches(before, after) {
        let refusal =
            Some("The edits of this template might not hold for each of its branches, so make them yourself.");
        return WrittenBack { refusal, ..WrittenBack::default() };
    }
    let splices = vec![Splice { at: template.span.clone(), text: template.write(after) }];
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
    let refusal = splices.is_empty().then_some("Terragrunt puts that text together, so make the edit yourself.");
    WrittenBack { splices, refusal, objections: Vec::new() }
}
