//! Reads one directory as a module: its files, calls and provider requirements.

use std::collections::BTreeSet;
use std::io;
use std::path::{Path, PathBuf};

use globset::GlobSet;

use super::call_graph::{Call, Declared, Module, Ownership, Requirement, SourceFile};
use super::lockfile::LOCK_FILE;
use super::overlay::{Overlay, is_configuration};
use super::unit::SOURCE_CALL;
use super::walk::{FileRole, is_json, is_override, is_visible, list, role_of};
use crate::base::file::{self, Bytes};
use crate::base::paths::relative;
use crate::hcl::{Block, Document, Expr, Item, ParseError};

const ROOT_MARKS: &[&str] = &[LOCK_FILE, "terraform.tfstate", "terraform.tfstate.d"];

pub struct Reader<'a> {
    pub dir: &'a Path,
    pub boundary: &'a Path,
    /// The files under `dir` that are not ignored.
    pub visible: &'a BTreeSet<PathBuf>,
    pub exclude: Option<&'a GlobSet>,
    pub code: Option<&'a Overlay>,
}

impl Reader<'_> {
    /// `is_root` says only that the module looks like one; its callers are not known yet.
    pub fn module(&self, dir: &Path, remote: bool) -> io::Result<Module> {
        let mut module = Module {
            dir: dir.to_owned(),
            ownership: Ownership::Remote,
            is_root: false,
            has_backend: false,
            files: Vec::new(),
            tests: Vec::new(),
            variable_files: Vec::new(),
            calls: Vec::new(),
            callers: Vec::new(),
            providers: Vec::new(),
            units: Vec::new(),
        };
        for entry in list(dir)? {
            let (path, name, kind) = (entry.path(), entry.file_name(), entry.file_type()?);
            module.is_root |= ROOT_MARKS.iter().any(|mark| name == *mark);
            let read = || self.read(&path, kind.is_symlink(), remote);
            match role_of(&path) {
                _ if name == "tests" && !remote && path.is_dir() => {
                    let tests = list(&path)?.into_iter().map(|entry| entry.path());
                    let tests = tests.filter(|path| role_of(path) == Some(FileRole::Test));
                    module.tests.extend(tests.map(|path| self.file(&path)));
                }
                _ if kind.is_dir() => {}
                Some(FileRole::Configuration) => module.files.push(read()),
                Some(FileRole::Test) if !remote => module.tests.push(read()),
                Some(FileRole::Variables) if !remote => module.variable_files.push(read()),
                _ => {}
            }
        }
        let deleted = self.code.iter().flat_map(|code| code.0.keys()).filter(|path| path.parent() == Some(dir));
        module
            .files
            .extend(deleted.filter(|path| is_configuration(path) && !path.exists()).map(|path| self.file(path)));
        // Terraform merges override files last.
        module.files.sort_by_key(|file| file.is_override);
        if !remote {
            module.ownership =
                if module.files.iter().any(|file| file.editable) { Ownership::Local } else { Ownership::Protected };
        }
        describe(&mut module);
        Ok(module)
    }

    pub fn file(&self, path: &Path) -> SourceFile {
        self.read(path, true, false)
    }

    fn read(&self, path: &Path, may_be_link: bool, remote: bool) -> SourceFile {
        let real = may_be_link.then(|| dunce::canonicalize(path).ok()).flatten().unwrap_or_else(|| path.to_owned());
        let laid = self.code.and_then(|code| code.0.get(&real));
        let (bytes, document) =
            match laid.map_or_else(|| read_text(&real), |bytes| Ok(bytes.clone().unwrap_or_default())) {
                Ok(bytes) => (bytes.clone(), parse(path, &bytes)),
                Err(error) => (Bytes::default(), Err(ParseError::at("", 0, format!("cannot be read: {error}")))),
            };
        SourceFile {
            name: relative(self.dir, &real),
            editable: !remote && self.may_edit(&real),
            is_json: is_json(path),
            is_override: is_override(path),
            embedded: None,
            path: real,
            bytes,
            document,
        }
    }

    /// The walk that found `visible` has judged the files with a role in `dir`. Any other is judged on request.
    fn may_edit(&self, path: &Path) -> bool {
        let is_elsewhere = !path.starts_with(self.dir) && role_of(path).is_some();
        (self.visible.contains(path) && !self.is_excluded(path)) || (is_elsewhere && self.may_edit_any(path))
    }

    pub fn may_edit_any(&self, path: &Path) -> bool {
        !self.is_excluded(path) && is_visible(self.boundary, path)
    }

    fn is_excluded(&self, path: &Path) -> bool {
        self.exclude.is_some_and(|globs| {
            let name = relative(self.dir, path);
            Path::new(&name).ancestors().any(|part| !part.as_os_str().is_empty() && globs.is_match(part))
        })
    }
}

/// The calls of the module in `dir`, in another version of the code.
pub fn calls_in(code: &Overlay, dir: &Path) -> io::Result<Vec<Call>> {
    Ok(read_alone(Some(code), dir)?.calls)
}

/// The names of the variables that the module in `dir` declares.
pub fn variables_in(dir: &Path) -> io::Result<BTreeSet<String>> {
    Ok(read_alone(None, dir)?.variable_names().map(str::to_owned).collect())
}

fn read_alone(code: Option<&Overlay>, dir: &Path) -> io::Result<Module> {
    Reader { dir, boundary: dir, visible: &BTreeSet::new(), exclude: None, code }.module(dir, true)
}

fn read_text(path: &Path) -> io::Result<Bytes> {
    let bytes = file::read(path)?;
    // UTF-16 holds zero bytes too, and gets its own message from the parser.
    if bytes.contains(&0) && !matches!(bytes[0], 0xfe | 0xff) {
        return Err(io::Error::other("it is a binary file"));
    }
    Ok(bytes.into())
}

/// Parses a file in the syntax that its name says. JSON gives a read-only view in the shape of native syntax.
pub fn parse(path: &Path, bytes: &[u8]) -> Result<Document, ParseError> {
    match is_json(path) {
        true => super::json::view(bytes, role_of(path) == Some(FileRole::Variables)),
        false => Document::parse(bytes),
    }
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
        (None, _) => text.split('_').next().unwrap_or(text),
    }
}

/// Works out the module's calls and providers from its files.
pub(super) fn describe(module: &mut Module) {
    module.calls.clear();
    let mut providers = Providers::default();
    for (index, file) in module.files.iter().enumerate() {
        let Ok(document) = file.document() else { continue };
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
                // A unit without a source still has the block, for its inputs.
                "module" if block.label(0).starts_with(SOURCE_CALL) && text("source").is_none() => {}
                "module" => {
                    match file.is_override.then(|| module.calls.iter_mut().find(|c| c.name == block.label(0))).flatten()
                    {
                        Some(call) => {
                            call.source = text("source").unwrap_or_else(|| call.source.clone());
                            call.version = text("version").or(call.version.take());
                        }
                        None => module.calls.push(Call {
                            name: block.label(0).to_owned(),
                            source: text("source").unwrap_or_default(),
                            version: text("version"),
                            downloaded: None,
                            downloads: Vec::new(),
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

/// Gives the providers whose address `module` only implies the address that `other` declares under the same name.
pub(super) fn adopt_addresses(module: &mut Module, other: &Module) {
    for required in &mut module.providers {
        let is_implied = split_source(&required.local_name) == (required.host.clone(), required.source.clone());
        if let Some(known) = other.providers.iter().find(|known| is_implied && known.local_name == required.local_name)
        {
            (required.host, required.source) = (known.host.clone(), known.source.clone());
        }
    }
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
