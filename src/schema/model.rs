//! One version of one provider, whichever format described it.

use std::collections::BTreeMap;
use std::fmt;

use semver::Version;
use serde_json::Value;

use super::Subject;

/// The schemas of one provider that are available, by version.
pub type SchemaSet = BTreeMap<Version, Schema>;

#[derive(Clone, Debug, Default)]
pub struct Schema {
    /// The provider block is here too, under the provider's name.
    pub types: BTreeMap<(Subject, String), Block>,
}

/// The body of a type, of a nested block or of an object.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub fields: BTreeMap<String, Field>,
    pub deprecated: bool,
    /// The description and the deprecation message.
    pub text: String,
}

/// An attribute or a nested block.
#[derive(Clone, Debug)]
pub struct Field {
    pub kind: Type,
    pub mode: Mode,
    /// The provider fills in a value where none is given. Of a nested block, only a format with defaults says so.
    pub computed: bool,
    pub sensitive: bool,
    /// An attribute that Terraform also accepts in the form of blocks.
    pub takes_blocks: bool,
    /// `None` if the format does not say, and `Null` if there is no default.
    pub default: Option<Value>,
    /// Whether a change replaces the object. `None` if the format does not say.
    pub replaces: Option<bool>,
    pub deprecated: bool,
    /// The description and the deprecation message.
    pub text: String,
    /// Of a module's input: the keys that the code reads from it, whatever its type says.
    pub used: Option<Block>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Required,
    Optional,
    ReadOnly,
    /// A member of an object type. Terraform's format does not say whether it is required.
    Unknown,
}

#[derive(Clone, Debug)]
pub enum Type {
    String,
    Number,
    Bool,
    Any,
    List(Box<Type>),
    Set(Box<Type>),
    Map(Box<Type>),
    Object(Block),
    Block(Block),
}

impl Schema {
    pub fn get(&self, subject: Subject, name: &str) -> Option<&Block> {
        match subject {
            Subject::Provider => self.of(subject).next().map(|(_, block)| block),
            _ => self.types.get(&(subject, name.to_owned())),
        }
    }

    /// The types of one kind, sorted by name.
    pub fn of(&self, subject: Subject) -> impl Iterator<Item = (&str, &Block)> {
        let from = self.types.range((subject, String::new())..);
        from.take_while(move |((of, _), _)| *of == subject).map(|((_, name), block)| (name.as_str(), block))
    }

    /// The types that a rule's `pattern` applies to.
    pub fn matching(&self, subject: Subject, pattern: &str) -> Vec<(&str, &Block)> {
        if subject == Subject::Provider || pattern.contains('*') {
            return self.of(subject).filter(|(name, _)| subject.matches(pattern, name)).collect();
        }
        let found = self.types.get_key_value(&(subject, pattern.to_owned()));
        found.map(|((_, name), block)| (name.as_str(), block)).into_iter().collect()
    }

    /// Whether its format says what the defaults are.
    pub fn has_defaults(&self) -> bool {
        self.types.values().flat_map(|block| block.fields.values()).any(|field| field.default.is_some())
    }

    /// Adds the types and fields that only `other` has.
    pub fn absorb(&mut self, other: &Self) {
        for (key, block) in &other.types {
            self.types.entry(key.clone()).and_modify(|own| own.merge(block, true)).or_insert_with(|| block.clone());
        }
    }

    /// Fills in what this format does not say (defaults, replacement, what members require) from a nearby version.
    pub fn complete_from(&mut self, other: &Self) {
        for (key, block) in &mut self.types {
            if let Some(other) = other.types.get(key) {
                block.merge(other, false);
            }
        }
    }
}

impl Block {
    pub fn field(&self, path: &[String]) -> Option<&Field> {
        let (name, parents) = path.split_last()?;
        self.inner(parents)?.fields.get(name)
    }

    /// The nested block or object at `path`; itself for an empty path.
    pub fn inner(&self, path: &[String]) -> Option<&Self> {
        path.iter().try_fold(self, |block, name| block.fields.get(name)?.kind.block())
    }

    pub fn inner_mut(&mut self, path: &[String]) -> Option<&mut Self> {
        path.iter().try_fold(self, |block, name| block.fields.get_mut(name)?.kind.block_mut())
    }

    /// Fills in what `other` says and this block does not.
    fn merge(&mut self, other: &Self, add_fields: bool) {
        self.deprecated |= other.deprecated;
        for (name, theirs) in &other.fields {
            let Some(own) = self.fields.get_mut(name) else {
                if add_fields {
                    self.fields.insert(name.clone(), theirs.clone());
                }
                continue;
            };
            if own.mode == Mode::Unknown {
                (own.mode, own.computed) = (theirs.mode, theirs.computed);
            }
            if own.default.is_none() && own.mode == theirs.mode {
                own.default.clone_from(&theirs.default);
                own.replaces = theirs.replaces;
                own.computed |= theirs.computed && matches!(own.kind.element(), Type::Block(_));
            }
            if own.text.is_empty() {
                own.text.clone_from(&theirs.text);
            }
            own.deprecated |= theirs.deprecated;
            if let (Some(own), Some(theirs)) = (own.kind.block_mut(), theirs.kind.block()) {
                own.merge(theirs, add_fields);
            }
        }
    }
}

impl Field {
    pub fn new(kind: Type, mode: Mode) -> Self {
        let (computed, text) = (mode == Mode::ReadOnly, String::new());
        Self {
            kind,
            mode,
            computed,
            sensitive: false,
            takes_blocks: false,
            default: None,
            replaces: None,
            deprecated: false,
            text,
            used: None,
        }
    }

    pub fn settable(&self) -> bool {
        self.mode != Mode::ReadOnly
    }

    /// Whether code may write it as nested blocks.
    pub fn is_block(&self) -> bool {
        self.takes_blocks || matches!(self.kind.element(), Type::Block(_))
    }
}

impl Type {
    /// The type inside all collections.
    pub fn element(&self) -> &Self {
        match self {
            Self::List(of) | Self::Set(of) | Self::Map(of) => of.element(),
            other => other,
        }
    }

    pub fn is_primitive(&self) -> bool {
        matches!(self, Self::String | Self::Number | Self::Bool)
    }

    pub fn is_list_or_set(&self) -> bool {
        matches!(self, Self::List(_) | Self::Set(_))
    }

    /// The nested block or object inside all collections.
    pub fn block(&self) -> Option<&Block> {
        match self.element() {
            Self::Object(block) | Self::Block(block) => Some(block),
            _ => None,
        }
    }

    pub fn block_mut(&mut self) -> Option<&mut Block> {
        match self {
            Self::List(of) | Self::Set(of) | Self::Map(of) => of.block_mut(),
            Self::Object(block) | Self::Block(block) => Some(block),
            _ => None,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::String => f.write_str("string"),
            Self::Number => f.write_str("number"),
            Self::Bool => f.write_str("bool"),
            Self::Any => f.write_str("any"),
            Self::List(of) => write!(f, "list({of})"),
            Self::Set(of) => write!(f, "set({of})"),
            Self::Map(of) => write!(f, "map({of})"),
            Self::Object(_) => f.write_str("object"),
            Self::Block(_) => f.write_str("block"),
        }
    }
}
