//! The interface of a module's release, as a [`Schema`] with one type for each submodule.
//!
//! A type's fields are the inputs. The field [`OUTPUT`] holds the outputs, and [`RESOURCE`] the resources by type and
//! name, so that one kind of path names them all.

mod diff;
mod resources;
mod types;
mod usage;

use std::collections::BTreeMap;
use std::sync::Arc;

use self::resources::Resources;
use super::{Block, Change, Field, Mode, Schema, Subject, Type};
use crate::hcl::{self, Body, Document, Expr};

pub use diff::{changes, compare, is_left_to_the_engine};
pub use resources::PARTLY_MOVED;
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

/// All that is read of a release that is at hand.
pub struct Interface {
    pub schema: Arc<Schema>,
    resources: BTreeMap<String, Resources>,
    /// The files that do not parse, each after its submodule.
    unread: Vec<(String, String)>,
}

impl Interface {
    pub fn of(bodies: &Bodies, unread: Vec<(String, String)>) -> Self {
        let resources = bodies.keys().map(|dir| (dir.clone(), Resources::of(bodies, dir))).collect();
        Self { schema: Arc::new(of_bodies(bodies)), resources, unread }
    }

    /// The files that do not parse, in a submodule and the local modules that it calls.
    pub fn unread_below(&self, submodule: &str) -> Vec<&str> {
        let is_reached = |dir: &String| self.resources.get(submodule).is_some_and(|own| own.dirs.contains(dir));
        self.unread.iter().filter(|(dir, _)| is_reached(dir)).map(|(_, file)| file.as_str()).collect()
    }

    /// The [`changes`], for a way on which no author has read the code. These also follow resources into local modules,
    /// and tell null from an empty default.
    pub fn changes_to(&self, new: &Self) -> Vec<Change> {
        let mut found = changes(&self.schema, &new.schema);
        let is_input = |change: &Change| {
            let inputs = self.schema.get(Subject::Module, &change.type_name);
            inputs.and_then(|inputs| inputs.fields.get(RESOURCE)).is_none_or(Field::settable)
        };
        found.retain(|change| change.path.first().is_none_or(|first| first != RESOURCE) || is_input(change));
        for (name, before) in self.schema.of(Subject::Module) {
            let Some(after) = new.schema.get(Subject::Module, name) else { continue };
            let mut rows = self.resources[name].lost_in(&new.resources[name]);
            diff::empty_defaults(&before.fields, &after.fields, &Default::default(), &mut rows);
            found.extend(diff::into_changes(name, rows));
        }
        found.sort();
        found.dedup();
        found
    }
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
        let field = Field { sensitive: is_sensitive(output), ..Field::new(Type::Any, Mode::ReadOnly) };
        add(&mut interface, &[OUTPUT, output.label(0)], field);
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

fn is_sensitive(block: &hcl::Block) -> bool {
    block.body.value("sensitive").and_then(Expr::as_bool) == Some(true)
}

/// It is `computed` if its default takes the place of null too.
fn input(variable: &hcl::Block) -> Field {
    let kind = variable.body.value("type").map_or(Type::Any, parse_type);
    let default = variable.body.value("default");
    Field {
        default: default.and_then(Expr::value),
        text: variable.body.value("description").and_then(Expr::as_string).unwrap_or_default(),
        sensitive: is_sensitive(variable),
        computed: variable.body.value("nullable").and_then(Expr::as_bool) == Some(false),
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
