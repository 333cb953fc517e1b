//! The `moved` blocks for objects that repair found at another address inside a downloaded module.

use std::collections::BTreeMap;

use super::blocks::{self, Block};
use super::code::RewrittenModule;
use super::dialect::Feature;
use super::{Input, Planned, Style};
use crate::model::{Address, FileChange, Step, StepKind};
use crate::project::ModuleId;

const RULE: &str = "tfhop/repair";

/// Adds the moves, which are by root and old address, to the steps that `written` holds.
pub fn paired(input: &Input, moves: &BTreeMap<(ModuleId, Address), Address>, written: &[FileChange]) -> Planned {
    let mut planned = Planned::default();
    for (&root, known) in input.roots.iter().filter(|_| input.style == Style::Blocks) {
        let own = Vec::from_iter(moves.iter().filter(|((id, _), _)| *id == root).map(|((_, from), to)| (from, to)));
        let Some(dialect) = known.binary.as_ref().filter(|binary| !own.is_empty() && binary.has(Feature::Moved)) else {
            continue;
        };
        let code = RewrittenModule::new(input.project, &input.project.modules[root], written);
        let file = code.own_file(blocks::file_name(code.module));
        let path = code.module.dir.join(blocks::file_name(code.module));
        let pending = written.iter().find(|change| change.path == path).and_then(|change| change.after.as_deref());
        let text = pending.map(String::from_utf8_lossy).or_else(|| file.text());
        let wanted = Vec::from_iter(own.iter().map(|(from, to)| Block::moved(from, to, Feature::Moved)));
        let text = blocks::update(text.as_deref(), &[], &wanted);
        planned.files.extend(file.set(text));
        if let Some((change, finding)) = code.require(&dialect.first_with(Feature::Moved)) {
            planned.files.extend(change);
            planned.findings.push(finding);
        }
        planned.steps.extend(own.iter().map(|(from, to)| Step {
            from: Some(from.to_string()),
            to: Some(to.to_string()),
            file: Some(code.file_name(blocks::file_name(code.module))),
            ..Step::new(code.name(), StepKind::Moved, RULE)
        }));
    }
    planned
}
