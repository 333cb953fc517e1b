//! Where a value can come from.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::hcl::{Block, Expr};
use crate::project::{BlockId, DeclaredBlock, ModuleId};

/// Repeats among fewer origins than this do no harm.
const FEW_ORIGINS: usize = 4;
/// Going through this many origins at each of as many reads would make the time grow with the square of the code.
pub const MANY_ORIGINS: usize = 32;

#[derive(Clone)]
pub enum Origin<'a> {
    /// An expression that is only taken apart on demand, such as a literal, an object, a template or a computation.
    Written(Expr, Position<'a>),
    Object(Rc<Object<'a>>),
    Module {
        id: ModuleId,
        many: bool,
    },
    /// A collection whose elements have these origins.
    Each(Rc<[Origin<'a>]>),
    /// A value that was converted to a variable's type, and so has only the attributes that the type names.
    Typed(Expr, Rc<[Origin<'a>]>),
    /// A value that a user of the module or root gives to a variable.
    Supplied(Nullness),
    /// A value that could not be followed.
    Opaque(Nullness),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Nullness {
    Never,
    /// Terraform would allow null here, but nothing in the code suggests it.
    Unlikely,
    Maybe,
}

/// A resource, or a part of one.
#[derive(Clone)]
pub struct Object<'a> {
    pub owner: DeclaredBlock<'a>,
    /// Whether this is the collection of all its instances, and not one of them.
    pub many: bool,
    pub parts: Vec<Part>,
    /// Other resources of its kind may be meant too.
    pub stands_for_many: bool,
    /// Its first part was read in the very reference that names the resource.
    pub is_direct: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Name(String),
    Element,
}

impl<'a> Object<'a> {
    /// A whole resource, or with `many` the collection of its instances.
    pub fn whole(owner: DeclaredBlock<'a>, many: bool) -> Origin<'a> {
        Origin::Object(Rc::new(Self { owner, many, parts: Vec::new(), stands_for_many: false, is_direct: false }))
    }

    /// Whether this is one resource or one of its nested blocks, as opposed to a collection or a plain attribute.
    pub fn has_attributes(&self) -> bool {
        !self.many && !matches!(self.parts.last(), Some(Part::Name(_)))
    }

    pub fn names(&self) -> Vec<&str> {
        self.parts
            .iter()
            .filter_map(|part| if let Part::Name(name) = part { Some(name.as_str()) } else { None })
            .collect()
    }
}

/// A position in the code: its module and the names that are bound there.
#[derive(Clone)]
pub struct Position<'a> {
    pub module: ModuleId,
    names: Option<Rc<Frame<'a>>>,
}

struct Frame<'a> {
    name: String,
    binding: Binding<'a>,
    outer: Position<'a>,
}

pub enum Binding<'a> {
    /// A `for` expression's value, and the name of its key.
    Element(Expr, Option<String>),
    /// `each`, or a dynamic block's iterator: an object with `key` and `value`.
    Iterator(Expr),
    /// A `for` expression's key, in this collection.
    Key(Expr),
    /// A name whose origins are given, such as `self`.
    Known(Vec<Origin<'a>>),
}

impl<'a> Position<'a> {
    pub fn module(module: ModuleId) -> Self {
        Self { module, names: None }
    }

    /// The position inside a top-level block, where `each` may be bound.
    pub fn block(module: ModuleId, block: &Block) -> Self {
        match block.body.value("for_each") {
            Some(collection) => Self::module(module).with("each", Binding::Iterator(collection.clone())),
            None => Self::module(module),
        }
    }

    pub fn with(&self, name: &str, binding: Binding<'a>) -> Self {
        let name = name.to_owned();
        Self { module: self.module, names: Some(Rc::new(Frame { name, binding, outer: self.clone() })) }
    }

    /// The position inside the result of a `for` expression.
    pub fn within(&self, clause: &crate::hcl::ForClause, collection: &Expr) -> Self {
        let inner = self.with(&clause.value, Binding::Element(collection.clone(), clause.key.clone()));
        clause.key.as_ref().map_or(inner.clone(), |key| inner.with(key, Binding::Key(collection.clone())))
    }

    /// Whether a traversal with this root starts with the address of a resource or data source.
    pub fn names_a_block(&self, root: &Expr) -> bool {
        root.as_name().is_some_and(|name| self.find(name).is_none() && !matches!(name, "var" | "local" | "module"))
    }

    /// The binding, and the position that its expression belongs to.
    pub fn find(&self, name: &str) -> Option<(&Binding<'a>, &Position<'a>)> {
        let frame = self.names.as_deref()?;
        if frame.name == name { Some((&frame.binding, &frame.outer)) } else { frame.outer.find(name) }
    }
}

impl<'a> Origin<'a> {
    pub fn literal(value: Expr) -> Self {
        Self::Written(value, Position::module(0))
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Written(value, _) if value.is_null())
    }

    /// The origins with every type conversion looked through.
    pub fn untyped(origins: &[Origin<'a>]) -> Vec<Origin<'a>> {
        let unwrap = |origin: &Origin<'a>| match origin {
            Self::Typed(_, inner) => Self::untyped(inner),
            other => vec![other.clone()],
        };
        origins.iter().flat_map(unwrap).collect()
    }

    /// Drops repeats, which would otherwise double with every local that chooses between two others. Among many
    /// origins, resources of one of the `kinds` are repeats too.
    pub(super) fn distinct(mut origins: Vec<Origin<'a>>, kinds: Option<&HashMap<BlockId, u64>>) -> Vec<Origin<'a>> {
        /// Comparing what a shared node holds would take as long as the doubling, so such nodes go by identity.
        #[derive(PartialEq, Eq, Hash)]
        enum Identity {
            Text(String),
            Shared(*const u8),
            Object(BlockId, bool, Vec<Part>),
            Kind(u64, bool, Vec<Part>),
            Module(ModuleId, bool),
            Unknown(Nullness),
        }
        if origins.len() < FEW_ORIGINS {
            return origins;
        }
        let (mut seen, kinds) = (HashSet::default(), kinds.filter(|_| origins.len() >= MANY_ORIGINS));
        origins.retain(|origin| {
            let identity = match origin {
                Self::Written(value, _) if value.children().len() == 0 => Identity::Text(value.to_string()),
                Self::Written(value, _) => Identity::Shared(value.text().as_ptr()),
                Self::Object(object) => match kinds.map(|kinds| kinds.get(&object.owner.id).copied().unwrap_or(0)) {
                    Some(kind) => Identity::Kind(kind, object.many, object.parts.clone()),
                    None => Identity::Object(object.owner.id, object.many, object.parts.clone()),
                },
                Self::Module { id, many } => Identity::Module(*id, *many),
                Self::Each(inner) | Self::Typed(_, inner) => Identity::Shared(inner.as_ptr().cast()),
                Self::Supplied(nullness) | Self::Opaque(nullness) => Identity::Unknown(*nullness),
            };
            seen.insert((std::mem::discriminant(origin), identity))
        });
        for origin in origins.iter_mut().filter(|_| kinds.is_some()) {
            if let Self::Object(object) = origin {
                Rc::make_mut(object).stands_for_many = true;
            }
        }
        origins
    }
}

/// The origins of the same value where it is known not to be null.
pub fn without_null(origins: Vec<Origin<'_>>) -> Vec<Origin<'_>> {
    let never_null = |origin| match origin {
        Origin::Supplied(_) => Origin::Supplied(Nullness::Never),
        Origin::Opaque(_) => Origin::Opaque(Nullness::Never),
        Origin::Typed(constraint, inner) => Origin::Typed(constraint, without_null(inner.to_vec()).into()),
        other => other,
    };
    origins.into_iter().filter(|origin| !origin.is_null()).map(never_null).collect()
}

/// Only structural types change what can be read from a value.
pub fn typed<'a>(constraint: &Expr, origins: Vec<Origin<'a>>) -> Vec<Origin<'a>> {
    match constraint.function_name() {
        Some(_) => vec![Origin::Typed(constraint.clone(), origins.into())],
        None => origins,
    }
}
