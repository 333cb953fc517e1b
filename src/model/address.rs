//! Addresses of resource instances, as Terraform spells them.

use std::fmt::{self, Write};
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::BlockAddress;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Key {
    Index(u64),
    Name(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Managed,
    Data,
    Ephemeral,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModuleStep {
    pub name: String,
    pub key: Option<Key>,
}

/// The module calls that lead to a resource, such as `module.a["x"].module.b`. It is empty for the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct ModulePath(pub Vec<ModuleStep>);

/// The address of a resource or one of its instances, such as `module.a["x"].type.name[0]`. Its spelling is valid HCL.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Address {
    pub module: ModulePath,
    pub mode: Mode,
    pub type_name: String,
    pub name: String,
    pub key: Option<Key>,
}

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a Terraform address")]
pub struct NotAnAddress(String);

impl Key {
    /// The key that an expression gave, which is no key for null. `None` if the value cannot be a key.
    pub fn of_value(value: &serde_json::Value) -> Option<Option<Self>> {
        serde_json::from_value(value.clone()).ok()
    }
}

impl ModulePath {
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The call names, as `Project::tree` has them.
    pub fn names(&self) -> Vec<&str> {
        self.0.iter().map(|step| step.name.as_str()).collect()
    }

    pub fn without_keys(&self) -> Self {
        Self(self.0.iter().map(|step| ModuleStep { name: step.name.clone(), key: None }).collect())
    }
}

impl Address {
    pub fn block(&self) -> BlockAddress {
        let ident = match self.mode {
            Mode::Managed => "resource",
            Mode::Data => "data",
            Mode::Ephemeral => "ephemeral",
        };
        BlockAddress::new(ident, &self.type_name, &self.name)
    }

    /// The instance with the same module and key in another block of the same mode.
    pub fn with_block(&self, block: &BlockAddress) -> Self {
        Self { type_name: block.type_name().to_owned(), name: block.name().to_owned(), ..self.clone() }
    }

    /// The address with no instance key on the resource or on any module, as a `removed` block wants it.
    pub fn without_keys(&self) -> Self {
        Self { module: self.module.without_keys(), key: None, ..self.clone() }
    }
}

impl fmt::Display for Key {
    /// Writes the key without its brackets.
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = match self {
            Self::Index(index) => return write!(f, "{index}"),
            Self::Name(name) => name,
        };
        f.write_char('"')?;
        for (at, c) in name.char_indices() {
            match c {
                '"' | '\\' => write!(f, "\\{c}")?,
                '\n' => f.write_str("\\n")?,
                '\r' => f.write_str("\\r")?,
                '\t' => f.write_str("\\t")?,
                '$' | '%' if name[at + 1..].starts_with('{') => write!(f, "{c}{c}")?,
                c if c.is_control() => write!(f, "\\u{:04x}", u32::from(c))?,
                c => f.write_char(c)?,
            }
        }
        f.write_char('"')
    }
}

fn write_key(f: &mut fmt::Formatter, key: Option<&Key>) -> fmt::Result {
    key.map_or(Ok(()), |key| write!(f, "[{key}]"))
}

impl fmt::Display for ModulePath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (at, step) in self.0.iter().enumerate() {
            write!(f, "{}module.{}", if at == 0 { "" } else { "." }, step.name)?;
            write_key(f, step.key.as_ref())?;
        }
        Ok(())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if !self.module.is_root() {
            write!(f, "{}.", self.module)?;
        }
        self.block().fmt(f)?;
        write_key(f, self.key.as_ref())
    }
}

/// The dotted parts of an address, each with its key.
fn parts(mut rest: &str) -> Option<Vec<(&str, Option<Key>)>> {
    let mut found = Vec::new();
    loop {
        let (name, after) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
        let allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-') || !c.is_ascii();
        if name.is_empty() || !name.chars().all(allowed) {
            return None;
        }
        let (key, after) = match after.strip_prefix('[') {
            Some(inside) => key(inside).and_then(|(key, after)| Some((Some(key), after.strip_prefix(']')?)))?,
            None => (None, after),
        };
        found.push((name, key));
        if after.is_empty() {
            return Some(found);
        }
        rest = after.strip_prefix('.')?;
    }
}

fn key(text: &str) -> Option<(Key, &str)> {
    let Some(mut rest) = text.strip_prefix('"') else {
        let (digits, after) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
        return Some((Key::Index(digits.parse().ok()?), after));
    };
    let mut name = String::new();
    loop {
        let c = rest.chars().next()?;
        let (meant, length) = match c {
            '"' => return Some((Key::Name(name), &rest[1..])),
            '$' | '%' if rest[1..].starts_with(c) && rest[2..].starts_with('{') => (c, 2),
            '\\' => match rest[1..].chars().next()? {
                'n' => ('\n', 2),
                'r' => ('\r', 2),
                't' => ('\t', 2),
                'u' => (char::from_u32(u32::from_str_radix(rest.get(2..6)?, 16).ok()?)?, 6),
                'U' => (char::from_u32(u32::from_str_radix(rest.get(2..10)?, 16).ok()?)?, 10),
                escaped @ ('"' | '\\') => (escaped, 2),
                _ => return None,
            },
            c => (c, c.len_utf8()),
        };
        name.push(meant);
        rest = &rest[length..];
    }
}

/// Takes the leading `module.name` pairs.
fn split_module<'a, 'b>(mut parts: &'a [(&'b str, Option<Key>)]) -> (ModulePath, &'a [(&'b str, Option<Key>)]) {
    let mut steps = Vec::new();
    while let [("module", None), (name, key), rest @ ..] = parts {
        steps.push(ModuleStep { name: (*name).to_owned(), key: key.clone() });
        parts = rest;
    }
    (ModulePath(steps), parts)
}

impl FromStr for ModulePath {
    type Err = NotAnAddress;

    fn from_str(text: &str) -> Result<Self, NotAnAddress> {
        let parts = if text.is_empty() { Some(Vec::new()) } else { parts(text) };
        match parts.as_deref().map(split_module) {
            Some((module, [])) => Ok(module),
            _ => Err(NotAnAddress(text.to_owned())),
        }
    }
}

impl FromStr for Address {
    type Err = NotAnAddress;

    fn from_str(text: &str) -> Result<Self, NotAnAddress> {
        let parts = parts(text).unwrap_or_default();
        let (module, rest) = split_module(&parts);
        let (mode, rest) = match rest {
            [("data", None), rest @ ..] => (Mode::Data, rest),
            [("ephemeral", None), rest @ ..] if rest.len() == 2 => (Mode::Ephemeral, rest),
            rest => (Mode::Managed, rest),
        };
        let [(type_name, None), (name, key)] = rest else { return Err(NotAnAddress(text.to_owned())) };
        Ok(Self { module, mode, type_name: (*type_name).to_owned(), name: (*name).to_owned(), key: key.clone() })
    }
}

macro_rules! stored_as_text {
    ($($name:ty),*) => {$(
        impl TryFrom<String> for $name {
            type Error = NotAnAddress;

            fn try_from(text: String) -> Result<Self, NotAnAddress> {
                text.parse()
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }
    )*};
}
stored_as_text!(ModulePath, Address);

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn reads_modules_modes_and_keys() {
        let text = r#"module.a["x.y]"].module.b[2].data.t.n["say \"$${hi}\""]"#;
        let address: Address = text.parse().unwrap();
        assert_eq!(address.key, Some(Key::Name("say \"${hi}\"".to_owned())));
        assert_eq!(address.without_keys().to_string(), "module.a.module.b.data.t.n");
        assert_eq!(address.to_string(), text);
    }

    #[test]
    fn refuses_what_is_no_address() {
        for text in ["", "a", "a.b.c", "a.b[", "a.b[x]", "a[0].b", "module.m", "a.b[\"x]", "a.b[0]x", "a. b"] {
            assert!(text.parse::<Address>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_key_survives_its_spelling(name in r#"[$%{}"\\\]\n\x01éu a.]{0,8}"#) {
            let address = Address { key: Some(Key::Name(name)), .."a.b".parse().unwrap() };
            prop_assert_eq!(address.to_string().parse::<Address>().unwrap(), address);
        }
    }
}
