//! Reads one directory as a module: its files, calls and provider requirements.

use std::io;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use globset::GlobSet;

use super::project::{Call, Declared, Module, Place, Requirement, SourceFile, is_housekeeping};
use super::walk::{FileRole, Files, child, list, role, role_of, visible_files};
use crate::base::file;
use crate::base::paths::relative;
use crate::bytes::Bytes;
use crate::hcl::{Block, Detail, Document, Expr, Item, ParseError};

const ROOT_MARKS: &[&str] = &[".terraform.lock.hcl", "terraform.tfstate", "terraform.tfstate.d"];

pub struct Reader<'a> {
    pub dir: &'a Path,
    pub boundary: &'a Path,
    /// The files under `dir` that are not ignored.
    pub visible: &'a Files,
    pub exclude: Option<&'a GlobSet>,
}

impl Reader<'_> {
    /// `is_root` says only that the module looks like one; its callers are not known yet.
    pub fn module(&self, dir: &Path, remote: bool) -> io::Result<Module> {
        let mut module = Module {
            dir: dir.to_owned(),
            place: Place::Remote,
            is_root: false,
            has_backend: false,
            files: Vec::new(),
            tests: Vec::new(),
            variable_files: Vec::new(),
            calls: Vec::new(),
            callers: Vec::new(),
            providers: Vec::new(),
            housekeeping: Vec::new(),
        };
        let mut files = Vec::new();
        for (name, kind) in self.visible.listing(dir)?.iter() {
            let (path, name) = (child(dir, name), name.to_string_lossy());
            module.is_root |= ROOT_MARKS.contains(&&*name);
            let read = || self.read(&path, kind.is_file(), remote);
            match role(&name) {
                _ if name == "tests" && !remote && path.is_dir() => {
                    let tests = list(&path)?
                        .into_iter()
                        .filter(|(name, _)| role(&name.to_string_lossy()) == Some(FileRole::Test));
                    module.tests.extend(tests.map(|(name, _)| self.file(&path.join(name))));
                }
                _ if kind.is_dir() => {}
                Some(FileRole::Configuration) => files.push(read()),
                Some(FileRole::Test) if !remote => module.tests.push(read().0),
                Some(FileRole::Variables) if !remote => module.variable_files.push(read().0),
                _ => {}
            }
            module.housekeeping.extend(is_housekeeping(&name).then(|| name.into_owned()));
        }
        // The order in which Terraform merges them.
        files.sort_by_key(|(file, _)| file.is_override);
        let outlines: Vec<_>;
        (module.files, outlines) = files.into_iter().unzip();
        if !remote {
            module.place = if module.files.iter().any(|file| file.editable) { Place::Local } else { Place::Protected };
        }
        describe(&mut module, &outlines);
        Ok(module)
    }

    pub fn file(&self, path: &Path) -> SourceFile {
        self.read(path, false, false).0
    }

    /// `is_plain`: known to be a regular file, and no link. The outline stands in for a tree that was not built.
    fn read(&self, path: &Path, is_plain: bool, remote: bool) -> (SourceFile, Option<Document>) {
        let real =
            if is_plain { path.to_owned() } else { dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned()) };
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = name.trim_end_matches(".json").rsplit_once('.').map_or("", |(stem, _)| stem);
        let is_json = name.ends_with(".json");
        let read = read_text(&real, is_plain);
        let outline = read.as_ref().ok().filter(|_| !is_json).and_then(|bytes| Document::outline(bytes, &detail));
        let document = outline.is_none().then(|| match &read {
            Ok(bytes) if is_json => super::json::view(bytes, role_of(path) == Some(FileRole::Variables)),
            Ok(bytes) => Document::parse(bytes),
            Err(error) => Err(ParseError::at("", 0, format!("cannot be read: {error}"))),
        });

        let known = outline.as_ref().or(document.as_ref().and_then(|parsed| parsed.as_ref().ok()));
        let file = SourceFile {
            name: relative(self.dir, &real),
            editable: !remote && self.may_edit(&real),
            is_json,
            is_override: stem == "override" || stem.ends_with("_override"),
            has_directives: known.is_some_and(|known| known.body.items.iter().any(|item| is_directive(item.name()))),
            path: real,
            bytes: read.unwrap_or_default(),
            document: document.map_or_else(OnceLock::new, |parsed| parsed.map(Arc::new).into()),
        };
        (file, outline)
    }

    fn may_edit(&self, path: &Path) -> bool {
        let is_excluded = |globs: &GlobSet| {
            let name = relative(self.dir, path);
            Path::new(&name).ancestors().any(|part| !part.as_os_str().is_empty() && globs.is_match(part))
        };
        let is_visible_elsewhere = || {
            let parent = path.parent().filter(|_| !path.starts_with(self.dir) && path.starts_with(self.boundary));
            parent.is_some_and(|parent| visible_files(self.boundary, parent, false).is_ok_and(|all| all.contains(path)))
        };
        !self.exclude.is_some_and(is_excluded) && (self.visible.contains(path) || is_visible_elsewhere())
    }
}

fn read_text(path: &Path, is_plain: bool) -> io::Result<Bytes> {
    let bytes: Bytes = if is_plain { file::read_regular(path)? } else { file::read(path)?.into() };
    if memchr::memchr(0, &bytes).is_some() && !matches!(bytes[0], 0xfe | 0xff) {
        return Err(io::Error::other("it is a binary file"));
    }
    // A project lasts as long as its command, and a tree is spared counting its slices of a text that stays.
    if let Bytes::Text(text) = &bytes {
        text.leak();
    }
    Ok(bytes)
}

pub fn is_directive(block_type: &str) -> bool {
    matches!(block_type, "terraform" | "moved" | "removed" | "import")
}

pub fn is_local_source(source: &str) -> bool {
    ["./", "../", ".\\", "..\\"].iter().any(|prefix| source.starts_with(prefix)) || source == "." || source == ".."
}

/// The local name of the provider that a `resource`, `data` or `provider` block belongs to.
pub fn provider_of(block: &Block) -> &str {
    let named = block.body.value("provider").filter(|_| block.ident() != "provider");
    // Old code quotes the reference.
    let text = named.map_or_else(|| block.label(0), |reference| reference.text().trim_matches('"'));
    match (named, block.ident()) {
        (Some(_), _) => text.split(['.', '[']).next().unwrap_or(text),
        (None, "provider") => text,
        (None, _) => &text[..text.bytes().position(|byte| byte == b'_').unwrap_or(text.len())],
    }
}

/// What [`describe`] needs.
fn detail(block_type: &str) -> Detail {
    match block_type {
        "resource" | "data" | "ephemeral" => Detail::Header(Some("provider")),
        "variable" | "output" | "locals" => Detail::Header(None),
        _ => Detail::Whole,
    }
}

fn describe(module: &mut Module, outlines: &[Option<Document>]) {
    let mut providers = Providers::default();
    for (index, (file, outline)) in module.files.iter().zip(outlines).enumerate() {
        let Some(document) = outline.as_ref().or_else(|| file.document().ok()) else { continue };
        let declared = |item: &Item, value: Option<&Expr>| {
            let value = value?;
            Some(Declared {
                text: value.as_string().unwrap_or_else(|| value.to_string()),
                file: index,
                line: document.line(item.id),
            })
        };
        for (item, block) in document.body.items.iter().filter_map(|item| Some((item, item.as_block()?))) {
            let text = |name| block.body.value(name).and_then(Expr::as_string);
            match block.ident() {
                "terraform" => {
                    module.has_backend |=
                        block.body.blocks("backend").chain(block.body.blocks("cloud")).next().is_some();
                    for entry in block.body.blocks("required_providers").flat_map(|block| &block.body.items) {
                        let Some(value) = entry.value() else { continue };
                        let requirement = providers.named(entry.name());
                        if let Some(source) = value.entry("source").and_then(Expr::as_string) {
                            (requirement.host, requirement.source) = split_source(&source);
                        }
                        let version = if value.entries().is_some() { value.entry("version") } else { Some(value) };
                        requirement.constraints.extend(declared(entry, version));
                    }
                }
                "provider" => {
                    module.is_root = true;
                    let version = block.body.get("version").and_then(|version| declared(version, version.value()));
                    providers.named(block.label(0)).constraints.extend(version);
                }
                "resource" | "data" | "ephemeral" => _ = providers.named(provider_of(block)),
                "check" => block.body.blocks("data").for_each(|data| _ = providers.named(provider_of(data))),
                "module" => {
                    match file.is_override.then(|| module.calls.iter_mut().find(|c| c.name == block.label(0))).flatten()
                    {
                        Some(call) => call.source = text("source").unwrap_or_else(|| call.source.clone()),
                        None => module.calls.push(Call {
                            name: block.label(0).to_owned(),
                            source: text("source").unwrap_or_default(),
                            version: text("version"),
                            target: None,
                            repeated: block.body.value("count").or(block.body.value("for_each")).is_some(),
                            file: index,
                            line: document.line(item.id),
                        }),
                    }
                }
                _ => {}
            }
        }
    }
    module.is_root |= module.has_backend;
    module.providers = providers.0;
    module.providers.retain(|requirement| requirement.source != "hashicorp/terraform");
}

#[derive(Default)]
struct Providers(Vec<Requirement>);

impl Providers {
    fn named(&mut self, name: &str) -> &mut Requirement {
        let index = self.0.iter().position(|requirement| requirement.local_name == name).unwrap_or_else(|| {
            let (host, source) = split_source(name);
            self.0.push(Requirement { local_name: name.to_owned(), host, source, constraints: Vec::new() });
            self.0.len() - 1
        });
        &mut self.0[index]
    }
}

fn split_source(source: &str) -> (Option<String>, String) {
    let source = source.trim().to_lowercase();
    match source.split('/').collect::<Vec<_>>().as_slice() {
        [host, namespace, name] => (Some((*host).to_owned()), format!("{namespace}/{name}")),
        [name] => (None, format!("hashicorp/{name}")),
        _ => (None, source),
    }
}
