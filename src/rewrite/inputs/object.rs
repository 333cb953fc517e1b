//! One object in an input, read and edited key by key, whether it is written out, merged or comes from elsewhere.

use std::sync::LazyLock;

use super::shape::Shape;
use crate::analysis::{Origin, Position, Resolver, Selector};
use crate::hcl::{Entry, Expr, Kind};

/// The key that tells the object which the rules merge over a value from any that the user wrote.
const PATCH_MARK: &str = "tfhop_patch";
/// In a patch, the value of a key that is deleted. It goes by identity, unlike a null of the user's.
static DELETED: LazyLock<Expr> = LazyLock::new(Expr::null);

pub fn is_patch(value: &Expr) -> bool {
    value.entry(PATCH_MARK).is_some()
}

/// Whether the value that the patch is merged over may be null.
pub fn is_over_null(patch: &Expr) -> bool {
    patch.entry(PATCH_MARK).is_some_and(|mark| !mark.is_null())
}

pub fn is_deleted(value: &Expr) -> bool {
    value.is(&DELETED)
}

/// The keys and values of an object that is written out and has no computed key.
pub fn written_entries(value: &Expr) -> Option<Vec<(String, &Expr)>> {
    let entries = value.bare().entries()?.into_iter().filter(|(key, _)| !key.spells(PATCH_MARK));
    entries.map(|(key, value)| Some((key.as_string()?, value))).collect()
}

pub struct Key {
    pub name: String,
    pub value: Expr,
    /// The value may hold the key, but none in sight does.
    pub is_doubtful: bool,
}

pub struct Object<'o, 'a> {
    resolver: &'o Resolver<'a>,
    at: &'o Position<'a>,
    /// The `merge` call, if the value is one.
    call: Option<&'o Expr>,
    /// The arguments of that call, or else the value alone.
    parts: Vec<Expr>,
    may_be_null: bool,
}

impl<'o, 'a> Object<'o, 'a> {
    pub fn new(resolver: &'o Resolver<'a>, at: &'o Position<'a>, value: &'o Expr, may_be_null: bool) -> Self {
        let arguments = value.arguments_of("merge");
        let call = arguments.as_ref().map(|_| value);
        let parts = Vec::from_iter(arguments.unwrap_or(vec![value]).into_iter().cloned());
        // `merge` takes null for an argument.
        let may_be_null = parts.len() == 1 && (may_be_null || call.is_some()) && !parts[0].is_plainly_not_null();
        Self { resolver, at, call, parts, may_be_null }
    }

    /// The keys that are written out, and those of `wanted` that the rest of the value can have.
    pub fn keys(&self, wanted: &[&str]) -> Vec<Key> {
        let written = self.parts.iter().filter_map(written_entries).flatten().map(|(name, _)| name);
        let mut names: Vec<String> = Vec::new();
        for name in written.chain(wanted.iter().map(|&name| name.to_owned())) {
            names.extend((!names.contains(&name)).then_some(name));
        }
        names.into_iter().filter_map(|name| self.get(&name)).collect()
    }

    fn get(&self, name: &str) -> Option<Key> {
        let mut found: Option<Key> = None;
        for part in self.parts.iter().map(Expr::bare).filter(|part| self.may_hold(part, name)) {
            let (value, is_doubtful) = match part.entry(name).filter(|_| written_entries(part).is_some()) {
                Some(value) => (value.clone(), false),
                None => {
                    let (read, is_doubtful) = (part.closed().attribute(name), !self.is_seen(part, name));
                    let (earlier, was_doubtful) = found.map_or((Expr::null(), true), |it| (it.value, it.is_doubtful));
                    // Within `try`, a part that is missing needs no fallback of its own.
                    let tried = part.tried().map_or(read.clone(), |inner| inner.closed().attribute(name));
                    let others = earlier.arguments_of("try").unwrap_or(vec![&earlier]).into_iter().cloned();
                    let value = if self.always_holds(part, name) {
                        read
                    } else {
                        Expr::call("try", [tried].into_iter().chain(others))
                    };
                    (value, is_doubtful && was_doubtful)
                }
            };
            found = (!is_deleted(&value)).then(|| Key { name: name.to_owned(), value, is_doubtful });
        }
        found
    }

    fn origins(&self, part: &Expr) -> Vec<Origin<'a>> {
        let mut origins = self.resolver.origins(part, self.at);
        origins.retain(|origin| Shape::of(origin).is_none_or(|shape| shape == Shape::Map));
        origins
    }

    fn may_hold(&self, part: &Expr, name: &str) -> bool {
        match written_entries(part) {
            Some(entries) => entries.iter().any(|(own, _)| own == name),
            None => !self.resolver.select(&self.origins(part), Selector::Name(name)).is_empty(),
        }
    }

    fn is_seen(&self, part: &Expr, name: &str) -> bool {
        let values = Origin::untyped(&self.resolver.select(&self.origins(part), Selector::Name(name)));
        values.iter().any(|value| !matches!(value, Origin::Supplied(_) | Origin::Opaque(_)) && !value.is_null())
    }

    fn always_holds(&self, part: &Expr, name: &str) -> bool {
        let declares = |origin: &Origin| match origin {
            Origin::Written(object, _) => object.entry(name).is_some(),
            Origin::Typed(constraint, inner) => {
                let members = constraint.arguments_of("object").unwrap_or_default();
                members.first().is_some_and(|members| members.entry(name).is_some())
                    && !inner.iter().any(Origin::is_null)
            }
            _ => false,
        };
        self.resolver.origins(part, self.at).iter().all(declares)
    }

    /// The parts that can hold the key.
    fn holders(&self, name: &str) -> Vec<usize> {
        (0..self.parts.len()).filter(|&index| self.may_hold(self.parts[index].bare(), name)).collect()
    }

    fn is_written(&self, index: usize) -> bool {
        written_entries(&self.parts[index]).is_some()
    }

    fn position(&self, index: usize, name: &str) -> Option<usize> {
        self.parts[index].bare().entries()?.iter().rposition(|(key, _)| key.spells(name))
    }

    pub fn rename(&mut self, old: &str, new: &str, value: &Expr) {
        if let [only] = self.holders(old)[..]
            && let Some(position) = self.position(only, old).filter(|_| self.is_written(only))
            && self.holders(new).is_empty()
        {
            self.parts[only] = self.parts[only].bare().with_child(2 * position, Expr::key(new));
        } else {
            self.remove(old);
        }
        self.set(new, value);
    }

    pub fn remove(&mut self, name: &str) {
        for index in self.holders(name) {
            if let Some(position) = self.position(index, name).filter(|_| self.is_written(index)) {
                self.parts[index] = self.parts[index].bare().without(&[position]);
            }
        }
        if !self.holders(name).is_empty() {
            self.set(name, &DELETED);
        }
    }

    pub fn set(&mut self, name: &str, value: &Expr) {
        let (holder, last) = (self.holders(name).pop(), self.parts.len().checked_sub(1));
        let takes_it = |&index: &usize| self.is_written(index) && (holder.is_none() || is_patch(&self.parts[index]));
        let index = holder.filter(|&index| self.is_written(index)).or(last.filter(takes_it)).unwrap_or_else(|| {
            let mark = if self.may_be_null { Expr::bool(true) } else { DELETED.clone() };
            self.parts.push(Expr::object(&[Entry::keyed(Expr::key(PATCH_MARK), mark)], true));
            self.parts.len() - 1
        });
        self.parts[index] = self.parts[index].bare().with_entry(&Expr::key(name), value);
    }

    pub fn finish(self) -> Expr {
        match (self.call, &self.parts[..]) {
            (Some(call), parts) if call.children().len() == parts.len() => {
                let changed = |index: usize, old: &Expr| (!old.is(&parts[index])).then(|| parts[index].clone());
                call.map_children(changed).unwrap_or_else(|| call.clone())
            }
            (None, [only]) if *only.kind() == Kind::Object => only.clone(),
            _ => Expr::call("merge", self.parts),
        }
    }
}
