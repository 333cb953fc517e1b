//! Finds the module that each block of a test file speaks of.

use super::reader::ReferenceRewriter;
use super::visit::Edits;
use crate::analysis::{Binding, Origin, Position};
use crate::hcl::Item;
use crate::project::{ModuleId, SourceFile};

impl ReferenceRewriter<'_, '_> {
    /// The edits that one top-level block of a test file needs.
    pub fn test_block(&mut self, item: &Item, file: &SourceFile) -> Edits {
        let (mut edits, own, project) = (Edits::default(), self.module, self.resolver.project);
        let Some(block) = item.as_block() else { return edits };
        let runs = file.blocks().filter(|(.., block)| block.ident() == "run");
        let tested = Vec::from_iter(runs.filter_map(|(.., run)| project.tested_by(own, run)));
        let module = match (block.ident(), block.body.value("target")) {
            ("run", _) => project.tested_by(own, block),
            // An override outside a `run` holds for all of them.
            (_, Some(target)) => [own].iter().chain(&tested).copied().find(|&module| {
                self.module = module;
                self.locate(target).is_some()
            }),
            _ => Some(own),
        };
        if let Some(module) = module {
            let outputs = |id: &ModuleId| Origin::Module { id: *id, many: false };
            let at = Position::module(module)
                .with("output", Binding::Known(vec![outputs(&module)]))
                .with("run", Binding::Known(vec![Origin::Each(tested.iter().map(outputs).collect())]));
            self.module = module;
            self.item(item, "", &at, &mut edits);
        }
        self.module = own;
        edits
    }
}
