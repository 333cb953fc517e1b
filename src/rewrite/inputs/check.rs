//! Holds the value of an input against its new type. Terraform drops a key that an object type lacks without a word.

use std::collections::BTreeSet;

use super::object::{is_deleted, is_patch, written_entries};
use super::shape::Shape;
use crate::analysis::{Origin, Resolver, Selector};
use crate::hcl::{self, Expr};
use crate::model::{AttributePath, ELEMENT, Kind};
use crate::schema::{Block, Mode, Type};

pub struct TypeCheck<'c, 'a> {
    pub resolver: &'c Resolver<'a>,
    /// The module and its release, as findings name them.
    pub release: &'c str,
    pub faults: Vec<(AttributePath, Kind, String)>,
    /// Some object comes from where its keys cannot be seen.
    pub is_partly_unseen: bool,
}

impl<'a> TypeCheck<'_, 'a> {
    pub fn value(&mut self, mut origins: Vec<Origin<'a>>, kind: &Type, path: &AttributePath) {
        origins.retain(|origin| !origin.is_null());
        let Some(wanted) = Shape::of_type(kind).filter(|_| !origins.is_empty()) else { return };
        let is_wrong = |origin: &Origin| Shape::of(origin).is_some_and(|shape| shape != wanted);
        if origins.iter().any(is_wrong) {
            // A `try` or a conditional may well avoid the value that does not fit.
            let severity = if origins.iter().all(is_wrong) { Kind::Manual } else { Kind::Review };
            let what = format!("must be of type {kind} in {}. Rewrite it in that form.", self.release);
            self.report(path, severity, &what);
            origins.retain(|origin| !is_wrong(origin));
        }
        match kind {
            Type::Object(block) => self.object(&origins, block, path),
            Type::List(of) | Type::Set(of) | Type::Map(of) => {
                for elements in origins.iter().flat_map(|origin| self.elements(origin)).collect::<Vec<_>>() {
                    self.value(elements, of, &path.child(ELEMENT));
                }
            }
            _ => {}
        }
    }

    /// The origins of each element that is written out, or else of all of them together.
    fn elements(&self, origin: &Origin<'a>) -> Vec<Vec<Origin<'a>>> {
        match origin {
            Origin::Written(value, at) if Shape::of(origin).is_some() => {
                let stride = if *value.kind() == hcl::Kind::Object { 2 } else { 1 };
                value.children().skip(stride - 1).step_by(stride).map(|it| self.resolver.origins(it, at)).collect()
            }
            _ => vec![self.resolver.select(std::slice::from_ref(origin), Selector::Any)],
        }
    }

    fn object(&mut self, origins: &[Origin<'a>], block: &Block, path: &AttributePath) {
        let keys = Vec::from_iter(origins.iter().map(keys));
        self.is_partly_unseen |= keys.contains(&None);
        for name in BTreeSet::from_iter(keys.iter().flatten().flatten()) {
            let mut patched = origins.iter().filter_map(|origin| match origin {
                Origin::Written(patch, at) if is_patch(patch) => Some((patch.entry(name)?, at)),
                _ => None,
            });
            let values = match patched.next_back() {
                Some((value, _)) if is_deleted(value) => continue,
                Some((value, at)) => self.resolver.origins(value, at),
                None => {
                    let holders =
                        origins.iter().zip(&keys).filter(|(_, keys)| keys.as_ref().is_some_and(|it| it.contains(name)));
                    self.resolver
                        .select(&Vec::from_iter(holders.map(|(origin, _)| origin.clone())), Selector::Name(name))
                }
            };
            match block.fields.get(name) {
                Some(member) => self.value(values, &member.kind, &path.child(name)),
                None if values.iter().all(Origin::is_null) => {}
                None => {
                    let what = format!(
                        "is no key of this input in {}, and Terraform drops it without a word. If the old release read \
                         it, move the value to its successor; otherwise delete it.",
                        self.release
                    );
                    self.report(&path.child(name), Kind::Review, &what);
                }
            }
        }
        let required = block.fields.iter().filter(|(_, member)| member.mode == Mode::Required);
        for (name, _) in required.filter(|_| !origins.is_empty()) {
            if keys.iter().all(|keys| keys.as_ref().is_some_and(|keys| !keys.contains(name))) {
                let what = format!("is required in {}. Set it to the value that is in use.", self.release);
                self.report(&path.child(name), Kind::Manual, &what);
            }
        }
    }

    fn report(&mut self, path: &AttributePath, kind: Kind, what: &str) {
        if !self.faults.iter().any(|(known, own, _)| known == path && *own >= kind) {
            self.faults.push((path.clone(), kind, format!("`{}` {what}", path.dotted())));
        }
    }
}

/// The keys that a value of this origin has. `None` if they are not known.
fn keys(origin: &Origin) -> Option<Vec<String>> {
    let names = |object: &Expr| Some(written_entries(object)?.into_iter().map(|(name, _)| name).collect());
    match origin {
        Origin::Written(value, _) => names(value),
        Origin::Typed(constraint, _) if constraint.function_name() == Some("object") => {
            names(constraint.children().next()?)
        }
        // This is how the result of `merge` is marked.
        Origin::Each(elements) if elements.is_empty() => Some(Vec::new()),
        _ => None,
    }
}
