//! Where in the new code a difference comes from, and which rule was at work there.

use std::borrow::Cow;
use std::collections::HashMap;

use crate::hcl::{Document, Item};
use crate::model::{AttributePath, BlockAddress, Finding, PathStep};
use crate::project::ModuleId;

/// A module's files in the new code, each with the name that reports give it. Override files come last.
pub type ModuleFiles<'a> = Vec<(String, Cow<'a, Document>)>;

/// Finds the resource, output and module blocks of the new code. It asks for a module's files on first use, because most plans
/// have no difference.
pub struct SourceIndex<'a> {
    files_of: Box<dyn Fn(ModuleId) -> ModuleFiles<'a> + 'a>,
    findings: &'a [Finding],
    modules: HashMap<ModuleId, ModuleIndex<'a>>,
}

struct ModuleIndex<'a> {
    files: ModuleFiles<'a>,
    /// For each block's address: the index of its file, its index in that file, and the findings about it.
    blocks: HashMap<String, (usize, usize, Vec<&'a Finding>)>,
}

#[derive(Default)]
pub struct Origin {
    pub file: Option<String>,
    pub line: Option<usize>,
    pub rule: Option<String>,
}

impl<'a> SourceIndex<'a> {
    pub fn new(findings: &'a [Finding], files_of: impl Fn(ModuleId) -> ModuleFiles<'a> + 'a) -> Self {
        Self { files_of: Box::new(files_of), findings, modules: HashMap::new() }
    }

    /// The line is that of the argument, or of the nearest block around where the argument would be.
    pub fn locate(&mut self, module: ModuleId, block: &BlockAddress, path: &AttributePath) -> Origin {
        let module = self.module(module);
        let Some((file, index, findings)) = module.blocks.get(block.as_str()) else { return Origin::default() };
        let (name, document) = &module.files[*file];
        let mut item = &document.body.items[*index];
        let mut steps = path.steps().peekable();
        while let Some(step) = steps.next() {
            let PathStep::Name(name) = step else { continue };
            let nth = if let Some(PathStep::Index(nth)) = steps.peek() { *nth } else { 0 };
            // One `dynamic` block may stand for many, so the last block serves for any later index.
            let Some(inner) = children(item, name).take(nth.saturating_add(1)).last() else { break };
            item = inner;
        }
        let finding = findings.iter().find(|finding| finding.path.as_ref().is_some_and(|outer| path.is_within(outer)));
        let rule = finding.map(|finding| finding.rule.to_string());
        Origin { file: Some(name.clone()), line: Some(document.line(item.id)), rule }
    }

    /// Whether the new code sets anything at `path`. `None` if the block is not found.
    pub fn sets(&mut self, module: ModuleId, block: &BlockAddress, path: &AttributePath) -> Option<bool> {
        let module = self.module(module);
        let &(file, index, _) = module.blocks.get(block.as_str())?;
        let mut items = vec![&module.files[file].1.body.items[index]];
        for name in path.iter() {
            if items.iter().any(|item| item.value().is_some()) {
                return Some(true);
            }
            items = items.into_iter().flat_map(|item| children(item, name)).collect();
        }
        Some(!items.is_empty())
    }

    /// Whether the upgrade's findings are at hand. A fresh checkout has none.
    pub fn has_findings(&self) -> bool {
        !self.findings.is_empty()
    }

    pub fn has_doubts(&self) -> bool {
        self.findings.iter().any(|finding| finding.doubt.is_some())
    }

    pub fn findings_of(&mut self, module: ModuleId, block: &BlockAddress) -> &[&'a Finding] {
        self.module(module).blocks.get(block.as_str()).map_or(&[], |(.., findings)| findings)
    }

    fn module(&mut self, id: ModuleId) -> &ModuleIndex<'a> {
        self.modules.entry(id).or_insert_with(|| ModuleIndex::new((self.files_of)(id), self.findings))
    }
}

impl<'a> ModuleIndex<'a> {
    fn new(files: ModuleFiles<'a>, findings: &'a [Finding]) -> Self {
        let mut blocks = HashMap::new();
        for (file, (_, document)) in files.iter().enumerate() {
            for (index, item) in document.body.items.iter().enumerate() {
                if let Some(block) =
                    item.as_block().filter(|block| matches!(block.ident(), "resource" | "output" | "module"))
                {
                    blocks.entry(BlockAddress::of(block).to_string()).or_insert((file, index, Vec::new()));
                }
            }
        }
        for finding in findings {
            if let Some((file, _, own)) = blocks.get_mut(finding.address.as_str())
                && files[*file].0 == finding.file
            {
                own.push(finding);
            }
        }
        Self { files, blocks }
    }
}

/// The arguments and nested blocks called `name` in a block. A `dynamic` block counts as the block that it generates.
fn children<'a>(parent: &'a Item, name: &str) -> impl Iterator<Item = &'a Item> {
    let dynamic = |item: &'a Item| item.as_block().filter(|block| block.ident() == "dynamic");
    let block = dynamic(parent).map_or(parent.as_block(), |block| block.body.blocks("content").next());
    let items = block.into_iter().flat_map(|block| &block.body.items);
    items.filter(move |item| item.name() == name || dynamic(item).is_some_and(|block| block.label(0) == name))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::PathStep::{Index, Name};

    const CODE: &str = "resource \"t\" \"a\" {\n  rule {\n    port = 1\n  }\n  dynamic \"rule\" {\n    for_each = []\n    \
        content {\n      host = 2\n    }\n  }\n}\n";

    #[test]
    fn a_dynamic_block_stands_for_the_blocks_that_it_generates() {
        let files = |_| vec![("main.tf".to_owned(), Cow::Owned(Document::parse(CODE.as_bytes()).unwrap()))];
        let (mut index, block) = (SourceIndex::new(&[], files), BlockAddress::new("resource", "t", "a"));
        for (nth, name, line, is_set) in
            [(0, "port", 3, true), (0, "other", 2, false), (3, "host", 8, true), (1, "for_each", 5, false)]
        {
            let path = AttributePath::from_iter([Name("rule"), Index(nth), Name(name)]);
            assert_eq!(index.locate(0, &block, &path).line, Some(line), "{path}");
            assert_eq!(index.sets(0, &block, &path), Some(is_set), "{path}");
        }
    }
}
