//! Whether a value is a list or a map.

use crate::analysis::Origin;
use crate::hcl::Kind;
use crate::schema::Type;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Shape {
    /// Also a set or a tuple.
    List,
    /// Also an object.
    Map,
    Single,
}

impl Shape {
    pub fn of(origin: &Origin) -> Option<Self> {
        match origin {
            Origin::Written(value, _) => match value.kind() {
                Kind::Array => Some(Self::List),
                Kind::Object => Some(Self::Map),
                Kind::String | Kind::Number | Kind::Bool(_) | Kind::Template { .. } => Some(Self::Single),
                _ => None,
            },
            Origin::Typed(constraint, _) => match constraint.function_name()? {
                "list" | "set" | "tuple" => Some(Self::List),
                "map" | "object" => Some(Self::Map),
                _ => None,
            },
            _ => None,
        }
    }

    /// The shape of the origins that show one, if they agree.
    pub fn seen(origins: &[Origin]) -> Option<Self> {
        let mut shapes = origins.iter().filter_map(Self::of);
        shapes.next().filter(|first| shapes.all(|other| other == *first))
    }

    pub fn of_type(kind: &Type) -> Option<Self> {
        match kind {
            Type::Any => None,
            Type::List(_) | Type::Set(_) => Some(Self::List),
            Type::Map(_) | Type::Object(_) | Type::Block(_) => Some(Self::Map),
            Type::String | Type::Number | Type::Bool => Some(Self::Single),
        }
    }

    /// What a rule's `shape` function gives.
    pub fn word(self) -> &'static str {
        match self {
            Self::List => "list",
            Self::Map => "map",
            Self::Single => "other",
        }
    }
}
