//! The types of generated variables, and values that fit them.

use super::dice::Dice;

/// The values that an argument may take.
#[derive(Clone, Copy)]
pub struct Domain {
    pub type_name: &'static str,
    pub values: &'static [&'static str],
    /// The value chooses between two resource types. Deployed callers may settle that, so their inputs are not varied.
    pub decides: bool,
    /// The values are references, with `NAME` for the resource's name, and so cannot be inputs.
    pub refers: bool,
}

impl Domain {
    pub const BOOL: Self = Self::of("bool", &["true", "false"]);

    pub const fn of(type_name: &'static str, values: &'static [&'static str]) -> Self {
        Self { type_name, values, decides: false, refers: false }
    }
}

#[derive(Clone)]
pub enum Type {
    Plain(Domain),
    Nullable(Box<Type>),
    Object(Vec<Field>),
    /// The type of the elements, and their greatest number.
    List(Box<Type>, usize),
    Map(Box<Type>),
}

#[derive(Clone)]
pub struct Field {
    pub name: String,
    pub type_: Type,
    /// It is read with `try` or `lookup`, so a value may leave it out.
    pub is_optional: bool,
}

impl Type {
    pub fn or_null(self) -> Self {
        Self::Nullable(Box::new(self))
    }

    pub fn not_null(&self) -> &Self {
        if let Self::Nullable(inner) = self { inner } else { self }
    }

    pub fn is_nullable(&self) -> bool {
        matches!(self, Self::Nullable(_))
    }

    pub fn decides(&self) -> bool {
        match self {
            Self::Plain(domain) => domain.decides,
            Self::Nullable(inner) | Self::List(inner, _) | Self::Map(inner) => inner.decides(),
            Self::Object(fields) => fields.iter().any(|field| field.type_.decides()),
        }
    }

    pub fn constraint(&self) -> String {
        let field = |Field { name, type_, .. }: &Field| match type_ {
            Self::Nullable(inner) => format!("{name} = optional({})", inner.constraint()),
            _ => format!("{name} = {}", type_.constraint()),
        };
        match self {
            Self::Plain(domain) => domain.type_name.to_owned(),
            Self::Nullable(inner) => inner.constraint(),
            Self::Object(fields) => format!("object({{ {} }})", join(fields.iter().map(field))),
            Self::List(inner, _) => format!("list({})", inner.constraint()),
            Self::Map(inner) => format!("map({})", inner.constraint()),
        }
    }

    pub fn literal(&self, mut dice: Dice) -> String {
        match self {
            Self::Plain(domain) => dice.pick(domain.values).to_owned(),
            Self::Nullable(_) if dice.percent(35) => "null".to_owned(),
            Self::Nullable(inner) => inner.literal(dice),
            Self::Object(fields) => {
                let entry = |field: &Field| {
                    let value = field.type_.literal(dice.fork());
                    (!field.is_optional || value != "null").then(|| format!("{} = {value}", field.name))
                };
                format!("{{ {} }}", join(fields.iter().filter_map(entry)))
            }
            Self::List(inner, most) => {
                format!("[{}]", join(dice.some(*most, 70).into_iter().map(|dice| inner.literal(dice))))
            }
            Self::Map(inner) => {
                let entries = dice.some(2, 75).into_iter().zip(["a", "b"]);
                format!("{{ {} }}", join(entries.map(|(dice, key)| format!("{key} = {}", inner.literal(dice)))))
            }
        }
    }
}

fn join(parts: impl Iterator<Item = String>) -> String {
    parts.collect::<Vec<_>>().join(", ")
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    /// What the old code can take, which may be more than the declaration suggests.
    pub type_: Type,
    pub default: Option<String>,
}

impl Variable {
    /// A value that another caller might pass. Unless `is_careless`, it is null only where the default invites that.
    pub fn other_value(&self, is_careless: bool, dice: Dice) -> String {
        let takes_null = is_careless || self.default.as_deref() == Some("null");
        if takes_null { &self.type_ } else { self.type_.not_null() }.literal(dice)
    }
}
