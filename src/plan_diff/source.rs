//! Where in the new code a difference comes from, and which rule was at work there.

use std::borrow::Cow;
use std::collections::HashMap;

use super::Candidate;
use crate::hcl::{Body, Document, Item};
use crate::model::{AttributePath, BlockAddress, Finding, PathStep};
use crate::project::{ModuleId, Project};

pub struct Sources<'a> {
    project: &'a Project,
    candidate: &'a Candidate,
    /// Read on first use: most plans have no difference.
    modules: HashMap<ModuleId, Parsed<'a>>,
}

#[derive(Default)]
struct Parsed<'a> {
    files: Vec<(String, Cow<'a, Document>)>,
    /// A block's file and item.
    blocks: HashMap<BlockAddress, (usize, usize)>,
    findings: HashMap<BlockAddress, Vec<&'a Finding>>,
}

#[derive(Default)]
pub struct Origin {
    pub file: Option<String>,
    pub line: Option<usize>,
    pub rule: Option<String>,
}

impl<'a> Sources<'a> {
    pub fn new(project: &'a Project, candidate: &'a Candidate) -> Self {
        Self { project, candidate, modules: HashMap::new() }
    }

    /// The line is the argument's, or that of the nearest block around where it would be.
    pub fn locate(&mut self, module: ModuleId, block: &BlockAddress, path: &AttributePath) -> Origin {
        let parsed = self.parsed(module);
        let mut findings = parsed.findings.get(block).into_iter().flatten();
        let at_path = findings.find(|finding| finding.path.as_ref().is_some_and(|dotted| path.is_within(dotted)));
        let mut origin = Origin { rule: at_path.map(|finding| finding.rule.to_string()), ..Origin::default() };
        if let Some(&(file, index)) = parsed.blocks.get(block) {
            let (name, document) = &parsed.files[file];
            let mut item = &document.body.items[index];
            let mut steps = path.steps().peekable();
            while let Some(step) = steps.next() {
                let PathStep::Name(name) = step else { continue };
                let nth = if let Some(PathStep::Index(nth)) = steps.peek() { *nth } else { 0 };
                let Some(inner) = content(item).and_then(|body| child(body, name, nth)) else { break };
                item = inner;
            }
            (origin.file, origin.line) = (Some(name.clone()), Some(document.line(item.id)));
        }
        origin
    }

    /// Whether the new code has anything at `path`. `None` if the block is not at hand.
    pub fn sets(&mut self, module: ModuleId, block: &BlockAddress, path: &AttributePath) -> Option<bool> {
        let parsed = self.parsed(module);
        let &(file, index) = parsed.blocks.get(block)?;
        let mut items = vec![&parsed.files[file].1.body.items[index]];
        for name in path.iter() {
            if items.iter().any(|item| item.value().is_some()) {
                return Some(true);
            }
            items = items.into_iter().filter_map(content).flat_map(|body| children(body, name)).collect();
        }
        Some(!items.is_empty())
    }

    /// Whether a finding speaks of this block.
    pub fn is_reported(&mut self, module: ModuleId, block: &BlockAddress) -> bool {
        self.parsed(module).findings.contains_key(block)
    }

    fn parsed(&mut self, module: ModuleId) -> &Parsed<'a> {
        let Self { project, candidate, modules } = self;
        modules.entry(module).or_insert_with(|| parse(project, candidate, module))
    }
}

fn parse<'a>(project: &'a Project, candidate: &'a Candidate, module: ModuleId) -> Parsed<'a> {
    let (module, mut parsed) = (&project.modules[module], Parsed::default());
    let mut files = candidate.code.module_files(&module.dir).unwrap_or_default();
    files.sort_by_key(|(path, _)| path.to_string_lossy().contains("override.t"));
    for (path, bytes) in files {
        let loaded = module.files.iter().find(|file| file.bytes == bytes).and_then(|file| file.document().ok());
        let Some(document) = loaded.map(Cow::Borrowed).or_else(|| Document::parse(&bytes).ok().map(Cow::Owned)) else {
            continue;
        };
        for (index, item) in document.body.items.iter().enumerate() {
            let Some(block) = item.as_block().filter(|block| matches!(block.ident(), "resource" | "output")) else {
                continue;
            };
            parsed.blocks.entry(BlockAddress::of(block)).or_insert((parsed.files.len(), index));
        }
        parsed.files.push((project.relative(&dunce::canonicalize(&path).unwrap_or(path)), document));
    }
    let by_spelling: HashMap<_, _> =
        parsed.blocks.iter().map(|(block, &(file, _))| (block.as_str(), (block, file))).collect();
    for finding in &candidate.findings {
        if let Some(&(block, file)) = by_spelling.get(finding.address.as_str())
            && parsed.files[file].0 == finding.file
        {
            parsed.findings.entry(block.clone()).or_default().push(finding);
        }
    }
    parsed
}

fn content(item: &Item) -> Option<&Body> {
    let block = item.as_block()?;
    Some(if block.ident() == "dynamic" { &block.body.blocks("content").next()?.body } else { &block.body })
}

fn children<'a>(body: &'a Body, name: &str) -> impl Iterator<Item = &'a Item> {
    let is_dynamic = move |item: &Item| item.name() == "dynamic" && item.as_block().is_some_and(|b| b.label(0) == name);
    body.items.iter().filter(move |item| item.name() == name || is_dynamic(item))
}

fn child<'a>(body: &'a Body, name: &str, nth: usize) -> Option<&'a Item> {
    children(body, name).take(nth.saturating_add(1)).last()
}
