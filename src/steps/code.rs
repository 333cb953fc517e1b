//! A module's code as the rewriter left it, as far as state steps need it.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap, HashSet};

use regex::bytes::Regex;

use super::blocks::{self, Key, StepFile};
use super::dialect::{Dialect, Feature, raise_floor};
use crate::base::file;
use crate::hcl::{Block, Document, Expr, Item};
use crate::model::{Address, BlockAddress, Constraint, FileChange, Finding, Kind, Risk, Step, StepKind};
use crate::project::{Module, Project, SourceFile};

/// The blocks that matter to state steps. No rule adds one to a file, so other files need not be parsed again.
const RELEVANT_BLOCKS: [&str; 4] = ["terraform", "moved", "removed", "import"];

pub struct RewrittenModule<'a> {
    pub project: &'a Project,
    pub module: &'a Module,
    files: Vec<File<'a>>,
}

struct File<'a> {
    source: &'a SourceFile,
    /// What the rewriter did to it.
    change: Option<&'a FileChange>,
    /// The new tree, if it has a relevant block.
    document: Option<Cow<'a, Document>>,
}

impl<'a> RewrittenModule<'a> {
    pub fn new(project: &'a Project, module: &'a Module, changes: impl IntoIterator<Item = &'a FileChange>) -> Self {
        let changes: HashMap<_, _> = changes.into_iter().map(|change| (&*change.path, change)).collect();
        let read = |source: &'a SourceFile| {
            let (loaded, change) = (source.document().ok()?, changes.get(source.disk_path()).copied());
            let document = match change.and_then(|change| change.after.as_deref()) {
                _ if !source.blocks().any(|(.., block)| RELEVANT_BLOCKS.contains(&block.ident())) => None,
                Some(after) if !source.is_json && source.embedded.is_none() => {
                    Document::parse(after).ok().map(Cow::Owned)
                }
                _ => Some(Cow::Borrowed(loaded)),
            };
            Some(File { source, change, document })
        };
        Self { project, module, files: module.files.iter().filter_map(read).collect() }
    }

    /// The module's directory as reports spell it.
    pub fn name(&self) -> String {
        self.project.relative(&self.module.dir)
    }

    /// One of the module's files as reports spell it.
    pub fn file_name(&self, name: &str) -> String {
        self.project.relative(&self.module.dir.join(name))
    }

    /// Adds a `moved` block to the module's file of steps, and lists it for the report.
    pub fn add_move(&self, (from, to): (&Address, &Address), rule: &str, file: &mut StepFile, listed: &mut Vec<Step>) {
        file.wanted.push(blocks::Block::moved(from, to, Feature::Moved));
        let (from, to, file) =
            (Some(from.to_string()), Some(to.to_string()), Some(self.file_name(blocks::file_name(self.module))));
        listed.push(Step { from, to, file, ..Step::new(self.name(), StepKind::Moved, rule) });
    }

    /// The `moved`, `removed` and `import` blocks that tfhop wrote, or those that it did not.
    pub fn step_blocks(&self, ours: bool) -> HashSet<Key> {
        let files = self.files.iter().filter(|file| file.source.path.ends_with(blocks::file_name(self.module)) == ours);
        files.flat_map(File::blocks).filter_map(Key::of).collect()
    }

    /// One of tfhop's own files in the module. One that the project does not load, such as a script, is read from the
    /// disk.
    pub fn own_file(&self, name: &str) -> OwnFile {
        let path = self.module.dir.join(name);
        let loaded = self.files.iter().find(|file| file.source.path == path);
        let before = loaded.map(|file| file.source.bytes.clone()).or_else(|| file::read(&path).ok().map(Into::into));
        let rewritten = loaded.and_then(|file| file.change?.after.clone());
        OwnFile(FileChange { path, after: rewritten.or_else(|| before.as_deref().map(Vec::from)), before })
    }

    pub fn required_version(&self) -> Constraint {
        let texts = self.files.iter().flat_map(File::blocks).filter_map(required_version);
        texts.filter_map(|text| Constraint::parse(&text).ok()).fold(Constraint::default(), Constraint::and)
    }

    /// Raises the declared `required_version`, if there is one, to what the module's new blocks need.
    pub fn require(&self, needed: &Dialect) -> Option<(Option<FileChange>, Finding)> {
        if self.required_version().floor().is_some_and(|floor| floor >= needed.version) {
            return None;
        }
        self.files.iter().find_map(|own @ File { source: file, document, .. }| {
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
            let (change, line) = match file.embedded {
                Some(_) => {
                    own.in_host(self.project, &old, &new).map_or((None, line), |(change, line)| (Some(change), line))
                }
                None => (change, line),
            };
            let advice = match change {
                Some(_) => format!("so `required_version` went from \"{old}\" to \"{new}\""),
                None => format!("so set `required_version` to \"{new}\""),
            };
            let message = format!(
                "The blocks in {} need {needed} or newer, {advice}. `--steps commands` works with older versions.",
                blocks::file_name(self.module)
            );
            Some((
                change,
                Finding::new("tfhop/required-version", Kind::Review, &file.name, line, "terraform", message)
                    .risking(Risk::Housekeeping),
            ))
        })
    }

    /// The variables that are neither sensitive nor ephemeral, so that an `import` block may use them.
    pub fn plain_variables(&self) -> Vec<&str> {
        let is_plain = |block: &&Block| {
            let is_marked = |mark| block.body.value(mark).is_some_and(|value| value.as_bool() != Some(false));
            block.ident() == "variable" && !is_marked("sensitive") && !is_marked("ephemeral")
        };
        let blocks = self.files.iter().flat_map(|file| file.source.blocks()).map(|(.., block)| block);
        blocks.filter(is_plain).map(|block| block.label(0)).collect()
    }
}

/// A file that tfhop owns, with what is on the disk and what the rewriter made of that.
pub struct OwnFile(FileChange);

impl OwnFile {
    pub fn text(&self) -> Option<Cow<'_, str>> {
        self.0.after.as_deref().map(String::from_utf8_lossy)
    }

    /// The change that gives the file this text, or deletes it for `None`. Other line ends alone are no change.
    pub fn set(self, text: Option<String>) -> Option<FileChange> {
        let is_same = self.text().map(|old| old.replace("\r\n", "\n")) == text;
        (!is_same).then(|| FileChange { after: text.map(String::into_bytes), ..self.0 })
    }
}

impl File<'_> {
    /// Changes `required_version` in the Terragrunt file that holds this code. Gives the line too.
    fn in_host(&self, project: &Project, old: &str, new: &str) -> Option<(FileChange, usize)> {
        let host =
            project.terragrunt_files.iter().find(|host| host.path == self.source.disk_path() && host.editable)?;
        let text = self.change.and_then(|change| change.after.as_deref()).unwrap_or(&host.bytes);
        let pattern = Regex::new(&format!(r#"(required_version\s*=\s*"){}""#, regex::escape(old))).ok()?;
        let line = 1 + text[..pattern.find(text)?.start()].iter().filter(|&&byte| byte == b'\n').count();
        let after = Some(pattern.replace_all(text, format!("${{1}}{new}\"").as_bytes()).into_owned());
        Some((FileChange { path: host.path.clone(), before: Some(host.bytes.clone()), after }, line))
    }

    fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.document.iter().flat_map(|document| &document.body.items).filter_map(Item::as_block)
    }
}

/// The file and line of each of the module's resources, as they were loaded.
pub fn resources(module: &Module) -> HashMap<BlockAddress, (&str, usize)> {
    let mut found = HashMap::new();
    for file in &module.files {
        for (_, item, block) in file.blocks().filter(|(.., block)| block.ident() == "resource") {
            found.entry(BlockAddress::of(block)).or_insert((file.name.as_str(), file.line(item)));
        }
    }
    found
}

fn required_version(block: &Block) -> Option<String> {
    block.body.value("required_version").filter(|_| block.ident() == "terraform")?.as_string()
}
