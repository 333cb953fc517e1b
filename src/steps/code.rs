//! A module's code as the rewriter left it, as far as state steps care.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::blocks::{self, Key};
use super::dialect::{Dialect, raise_floor};
use crate::hcl::{Block, Document, Expr};
use crate::model::{BlockAddress, Constraint, FileChange, Finding, Kind};
use crate::project::{Module, Project, SourceFile};

/// The blocks that matter to state steps. No rule adds one to a file.
const RELEVANT_BLOCKS: [&str; 4] = ["terraform", "moved", "removed", "import"];

pub struct RewrittenModule<'a> {
    pub project: &'a Project,
    pub module: &'a Module,
    files: Vec<File<'a>>,
}

/// A file, the change that the rewriter made to it, and its new tree if it has a relevant block.
type File<'a> = (&'a SourceFile, Option<&'a FileChange>, Option<Cow<'a, Document>>);

impl<'a> RewrittenModule<'a> {
    /// `rewritten` is sorted by the bytes of the path.
    pub fn new(project: &'a Project, module: &'a Module, rewritten: &'a [FileChange]) -> Self {
        let read = |file: &'a SourceFile| {
            let loaded = file.document().ok()?;
            let found = rewritten.binary_search_by(|change| change.path.as_os_str().cmp(file.path.as_os_str()));
            let change = found.ok().map(|at| &rewritten[at]);
            let document = match change.and_then(|change| change.after.as_deref()) {
                _ if !top_blocks(loaded).any(|block| RELEVANT_BLOCKS.contains(&block.ident())) => None,
                Some(after) if !file.is_json => Document::parse(after).ok().map(Cow::Owned),
                _ => Some(Cow::Borrowed(loaded)),
            };
            Some((file, change, document))
        };
        Self { project, module, files: module.files.iter().filter_map(read).collect() }
    }

    /// The `moved`, `removed` and `import` blocks that tfhop wrote, or those that it did not.
    pub fn step_blocks(&self, ours: bool) -> HashSet<Key> {
        let files = self.files.iter().filter(|(file, ..)| file.path.ends_with(blocks::FILE_NAME) == ours);
        files
            .flat_map(|(.., document)| document)
            .flat_map(|document| top_blocks(document))
            .filter_map(Key::of)
            .collect()
    }

    /// The content of one of tfhop's own files in the module.
    pub fn own_file(&self, name: &str) -> OwnFile {
        let path = self.module.dir.join(name);
        let known = self.files.iter().find(|(file, ..)| file.path.as_os_str() == path.as_os_str());
        let before =
            known.map(|(file, ..)| file.bytes.clone()).or_else(|| crate::base::file::read(&path).ok().map(Into::into));
        let rewritten = known.and_then(|(_, change, _)| (*change)?.after.clone());
        OwnFile(FileChange { path, after: rewritten.or_else(|| before.as_deref().map(Vec::from)), before })
    }

    pub fn required_version(&self) -> Constraint {
        let documents = self.files.iter().flat_map(|(.., document)| document);
        let texts = documents.flat_map(|document| top_blocks(document)).filter_map(required_version);
        texts.filter_map(|text| Constraint::parse(&text).ok()).fold(Constraint::default(), Constraint::and)
    }

    /// Raises the declared `required_version`, if there is one, to what the module's new blocks need.
    pub fn require(&self, needed: &Dialect) -> Option<(Option<FileChange>, Finding)> {
        if self.required_version().floor().is_some_and(|floor| floor >= needed.version) {
            return None;
        }
        self.files.iter().find_map(|(file, _, document)| {
            let document = document.as_ref()?;
            let mut items = document.body.items.iter().enumerate();
            let (at, old) = items.find_map(|(at, item)| Some((at, required_version(item.as_block()?)?)))?;
            let new = raise_floor(&old, &needed.version)?;
            let mut item = document.body.items[at].clone();
            let attribute = item.as_block_mut()?.body.get_mut("required_version")?;
            let line = document.line(attribute.id);
            attribute.set_value(&Expr::string(&new));
            let change = (!file.name.ends_with(".json")).then(|| FileChange {
                path: file.path.clone(),
                before: Some(file.bytes.clone()),
                after: Some(document.render(&BTreeMap::from([(at, vec![&item])])).bytes),
            });
            let advice = match change {
                Some(_) => format!("so `required_version` went from \"{old}\" to \"{new}\""),
                None => format!("so set `required_version` to \"{new}\""),
            };
            let message = format!(
                "The blocks in {} need {needed} or newer, {advice}. `--steps commands` works with older versions.",
                blocks::FILE_NAME
            );
            Some((change, Finding::new("tfhop/required-version", Kind::Review, &file.name, line, "terraform", message)))
        })
    }

    /// The variables that an `import` block may look at.
    pub fn plain_variables(&self) -> Vec<&str> {
        let is_plain = |block: &&Block| {
            let is_marked = |mark| block.body.value(mark).is_some_and(|value| value.as_bool() != Some(false));
            block.ident() == "variable" && !is_marked("sensitive") && !is_marked("ephemeral")
        };
        let blocks = self.files.iter().flat_map(|(file, ..)| file.blocks()).map(|(.., block)| block);
        blocks.filter(is_plain).map(|block| block.label(0)).collect()
    }
}

/// A file that tfhop owns, on its way from what is on disk to what it should hold.
pub struct OwnFile(FileChange);

impl OwnFile {
    pub fn text(&self) -> Option<Cow<'_, str>> {
        self.0.after.as_deref().map(String::from_utf8_lossy)
    }

    /// `None` as the text deletes the file. A checkout's line ends are no reason to write.
    pub fn set(self, text: Option<String>) -> Option<FileChange> {
        let is_same = self.text().map(|old| old.replace("\r\n", "\n")) == text;
        (!is_same).then(|| FileChange { after: text.map(String::into_bytes), ..self.0 })
    }
}

pub fn top_blocks(document: &Document) -> impl Iterator<Item = &Block> {
    document.body.items.iter().filter_map(|item| item.as_block())
}

/// The module's resources as they were read, by `type.name`, with file and line.
pub fn resources(module: &Module) -> HashMap<BlockAddress, (&str, usize)> {
    let mut found = HashMap::new();
    for (file, document) in module.files.iter().filter_map(|file| Some((file, file.document().ok()?))) {
        for item in &document.body.items {
            if let Some(block) = item.as_block().filter(|block| block.ident() == "resource") {
                let place = (file.name.as_str(), document.line(item.id));
                found.entry(BlockAddress::of(block)).or_insert(place);
            }
        }
    }
    found
}

fn required_version(block: &Block) -> Option<String> {
    block.body.value("required_version").filter(|_| block.ident() == "terraform")?.as_string()
}
