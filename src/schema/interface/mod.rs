//! The interface of a module's release, as a [`Schema`] with one type for each submodule.
//!
//! A type's fields are the inputs. The field [`OUTPUT`] holds the outputs, and [`RESOURCE`] the resources by type and
//! name, so that one kind of path names them all.

mod diff;
mod types;
mod usage;

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use super::{Block, Field, Mode, Schema, Subject, Type};
use crate::base::{file, paths};
use crate::hcl::{self, Body, Document, Expr};

pub use diff::{changes, compare, is_left_to_the_engine};
pub use types::{children, field_at, parse_type};

/// The submodule that is the top of the package.
pub const ROOT: &str = ".";
pub const OUTPUT: &str = "output";
pub const RESOURCE: &str = "resource";
/// Directories whose modules nobody calls.
const NO_SUBMODULES: [&str; 5] = ["examples", "example", "test", "tests", "fixtures"];

/// The parsed files of each submodule.
pub type Bodies<'a> = BTreeMap<String, Vec<&'a Body>>;

/// The submodule that a file belongs to, if it is configuration that a caller can reach.
pub fn submodule_of(path: &str) -> Option<&str> {
    let is_reachable = !path.split('/').any(|part| part.starts_with('.') || NO_SUBMODULES.contains(&part));
    (is_reachable && path.ends_with(".tf")).then(|| path.rsplit_once('/').map_or(ROOT, |(dir, _)| dir))
}

/// Hands the parsed files to `read`. They go by their paths in the package, and one that does not parse is left out.
pub fn with_bodies<T>(files: &BTreeMap<String, Vec<u8>>, read: impl FnOnce(&Bodies) -> T) -> T {
    let parse =
        |(path, bytes): (&String, &Vec<u8>)| Some((submodule_of(path)?.to_owned(), Document::parse(bytes).ok()?));
    let documents = Vec::from_iter(files.iter().filter_map(parse));
    let mut bodies = Bodies::new();
    documents.iter().for_each(|(dir, document)| bodies.entry(dir.clone()).or_default().push(&document.body));
    read(&bodies)
}

pub fn read(files: &BTreeMap<String, Vec<u8>>) -> Schema {
    with_bodies(files, of_bodies)
}

pub fn from_dir(package: &Path) -> io::Result<Schema> {
    let (mut files, mut waiting) = (BTreeMap::new(), vec![package.to_owned()]);
    while let Some(dir) = waiting.pop() {
        for entry in fs::read_dir(dir)? {
            let entry = entry?;
            let name = paths::relative(package, &entry.path());
            if entry.file_type()?.is_dir() {
                waiting.extend(submodule_of(&format!("{name}/main.tf")).map(|_| entry.path()));
            } else if submodule_of(&name).is_some() {
                files.insert(name, file::read(&entry.path())?);
            }
        }
    }
    Ok(read(&files))
}

pub fn of_bodies(bodies: &Bodies) -> Schema {
    Schema { types: bodies.keys().map(|dir| ((Subject::Module, dir.clone()), submodule(bodies, dir))).collect() }
}

fn submodule(bodies: &Bodies, dir: &str) -> Block {
    let blocks = |ident| bodies[dir].iter().flat_map(move |body| body.blocks(ident));
    let (mut interface, mut used) = (Block::default(), usage::of(bodies, dir));
    for variable in blocks("variable") {
        let name = variable.label(0);
        interface.fields.insert(name.to_owned(), Field { used: used.remove(name), ..input(variable) });
    }
    for output in blocks("output") {
        add(&mut interface, &[OUTPUT, output.label(0)], Field::new(Type::Any, Mode::ReadOnly));
    }
    // An address that the module moves or forgets by itself is deprecated rather than gone.
    for step in blocks("moved").chain(blocks("removed")) {
        let Some((root, steps)) = step.body.value("from").map(Expr::chain) else { continue };
        let name = steps.first().and_then(|step| step.attribute_name()).unwrap_or_default();
        let former = Field { deprecated: true, ..Field::new(Type::Any, Mode::ReadOnly) };
        add(&mut interface, &[RESOURCE, root.text(), name], former);
    }
    for block in blocks("resource").chain(blocks("module")) {
        let instances = match (block.body.get("count"), block.body.get("for_each")) {
            (Some(_), _) => Type::List(Type::Any.into()),
            (_, Some(_)) => Type::Map(Type::Any.into()),
            _ => Type::Any,
        };
        let labels =
            if block.ident() == "module" { ["module", block.label(0)] } else { [0, 1].map(|at| block.label(at)) };
        add(&mut interface, &[RESOURCE, labels[0], labels[1]], Field::new(instances, Mode::ReadOnly));
    }
    interface
}

fn input(variable: &hcl::Block) -> Field {
    let kind = variable.body.value("type").map_or(Type::Any, parse_type);
    let default = variable.body.value("default");
    Field {
        default: default.and_then(Expr::value),
        text: variable.body.value("description").and_then(Expr::as_string).unwrap_or_default(),
        sensitive: variable.body.value("sensitive").and_then(Expr::as_bool) == Some(true),
        ..Field::new(kind, if default.is_some() { Mode::Optional } else { Mode::Required })
    }
}

fn add(block: &mut Block, path: &[&str], field: Field) {
    let [name, rest @ ..] = path else { return };
    if rest.is_empty() {
        return drop(block.fields.insert((*name).to_owned(), field));
    }
    let group = || Field::new(Type::Object(Block::default()), Mode::ReadOnly);
    if let Some(inner) = block.fields.entry((*name).to_owned()).or_insert_with(group).kind.block_mut() {
        add(inner, rest, field);
    }
}
