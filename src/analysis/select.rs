//! Takes an attribute or element of a value whose origins are known.

use std::rc::Rc;

use super::origin::{MANY_ORIGINS, Nullness, Object, Origin, Part, Position, typed, without_null};
use super::resolver::{Node, Question, Resolver};
use crate::eval::Property;
use crate::hcl::{Expr, Kind};

#[derive(Clone, Copy)]
pub enum Selector<'n> {
    Name(&'n str),
    Position(usize),
    Any,
}

impl<'n> Selector<'n> {
    pub fn of(step: &'n Expr) -> Self {
        let position = match step.kind() {
            Kind::Index => step.child(1).text().parse().ok(),
            Kind::LegacyIndex => step.gap(1).trim_start_matches('.').parse().ok(),
            _ => None,
        };
        step.selected_name().map(Self::Name).or(position.map(Self::Position)).unwrap_or(Self::Any)
    }
}

impl<'a> Resolver<'a> {
    pub fn follow(&self, mut origins: Vec<Origin<'a>>, mut steps: &[&Expr]) -> Vec<Origin<'a>> {
        while let [step, rest @ ..] = steps {
            steps = rest;
            origins = match step.kind() {
                Kind::Splat { .. } => {
                    let inside;
                    (inside, steps) = rest.split_at(step.splat_reach(rest));
                    vec![Origin::Each(self.follow(self.splat(&origins), inside).into())]
                }
                _ => self.select(&origins, Selector::of(step)),
            };
        }
        origins
    }

    /// What a splat ranges over: a list's elements, or any other value itself.
    pub fn splat(&self, origins: &[Origin<'a>]) -> Vec<Origin<'a>> {
        let ranged = |origin: &Origin<'a>| {
            let is_single = match origin {
                Origin::Object(object) => object.has_attributes(),
                Origin::Module { many, .. } => !many,
                Origin::Written(value, _) => !matches!(value.kind(), Kind::Array | Kind::Call { .. }),
                Origin::Typed(constraint, _) => constraint.function_name() == Some("object"),
                _ => false,
            };
            let origin = std::slice::from_ref(origin);
            if is_single { without_null(origin.to_vec()) } else { self.select(origin, Selector::Any) }
        };
        origins.iter().flat_map(ranged).collect()
    }

    /// The origins of an attribute or element. Origins that lack it drop out, as they would in `try` or `lookup`.
    pub fn select(&self, origins: &[Origin<'a>], selector: Selector) -> Vec<Origin<'a>> {
        self.bounded(|| match origins {
            [only] => self.select_one(only, selector),
            _ => origins.iter().flat_map(|origin| self.select_one(origin, selector)).collect(),
        })
    }

    fn select_one(&self, origin: &Origin<'a>, selector: Selector) -> Vec<Origin<'a>> {
        let unknown = Origin::Opaque(Nullness::Maybe);
        match (origin, selector) {
            (Origin::Each(elements), _) => elements.to_vec(),
            (Origin::Module { id, many: true }, _) => vec![Origin::Module { id: *id, many: false }],
            (Origin::Module { id, .. }, Selector::Name(output)) => self.output(*id, output),
            (Origin::Module { id, .. }, _) => {
                self.declarations(*id).names("output").into_iter().flat_map(|name| self.output(*id, name)).collect()
            }
            (Origin::Object(object), _) => {
                let mut part = Object { many: false, ..(**object).clone() };
                match selector {
                    _ if object.many => {}
                    Selector::Name(name) => part.parts.push(Part::Name(name.to_owned())),
                    _ if object.parts.is_empty() => return vec![unknown],
                    _ => part.parts.push(Part::Element),
                }
                vec![Origin::Object(Rc::new(part))]
            }
            (Origin::Written(value, at), Selector::Any) if value.children().len() >= MANY_ORIGINS => {
                self.remember(Question::Elements(Node(value.clone())), || self.select_written(value, at, selector))
            }
            (Origin::Written(value, at), _) => self.select_written(value, at, selector),
            (Origin::Typed(constraint, inner), _) => self.select_typed(constraint, inner, selector),
            (Origin::Supplied(_), _) => vec![Origin::Supplied(Nullness::Maybe)],
            _ => vec![unknown],
        }
    }

    fn select_written(&self, value: &Expr, at: &Position<'a>, selector: Selector) -> Vec<Origin<'a>> {
        let candidates: Vec<&Expr> = match (value.kind(), selector) {
            (Kind::Array, Selector::Position(index)) => value.children().nth(index).into_iter().collect(),
            (Kind::Array, _) => value.children().collect(),
            (Kind::Object, _) => {
                let may_match = |key: &Expr| match (selector, key.as_str()) {
                    (Selector::Name(name), Some(key)) => name == key,
                    _ => true,
                };
                let entries = value.entries().unwrap_or_default().into_iter();
                entries.filter(|(key, _)| may_match(key)).map(|(_, value)| value).collect()
            }
            (Kind::Call { .. }, _) if value.is_literal() => {
                return self.select(&self.origins(value.child(0), at), Selector::Any);
            }
            (Kind::Call { .. }, _) if value.calls(Property::NoNullElements) => {
                return vec![Origin::Opaque(Nullness::Never)];
            }
            (Kind::Call { .. }, _) => return vec![Origin::Opaque(Nullness::Maybe)],
            _ => Vec::new(),
        };
        candidates.into_iter().flat_map(|candidate| self.origins(candidate, at)).collect()
    }

    fn select_typed(&self, constraint: &Expr, inner: &[Origin<'a>], selector: Selector) -> Vec<Origin<'a>> {
        let member = match (constraint.function_name(), constraint.children().next(), selector) {
            (Some("object"), Some(fields), Selector::Name(name)) => match fields.entry(name) {
                None => return Vec::new(),
                field => field,
            },
            (Some("list" | "set" | "map"), element, _) => element,
            _ => None,
        };
        let mut origins = self.select(inner, selector);
        let Some(mut member) = member else { return origins };
        for origin in &mut origins {
            if let Origin::Supplied(nullness) = origin {
                *nullness = Nullness::Unlikely;
            }
        }
        if let Some([required, default @ ..]) = member.arguments_of("optional").as_deref() {
            let is_left_out = |origin: &Origin<'a>| {
                !origin.is_null()
                    && (!matches!(origin, Origin::Written(..)) || self.select_one(origin, selector).is_empty())
            };
            let may_be_unset = inner.iter().any(is_left_out) || origins.iter().any(Origin::is_null);
            let default = default.first().map_or_else(Expr::null, |value| (*value).clone());
            if !default.is_null() {
                origins = without_null(origins);
            }
            origins.extend(may_be_unset.then(|| Origin::literal(default)));
            member = required;
        }
        typed(member, origins)
    }
}
