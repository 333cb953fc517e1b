//! Whether a value can be null, which literals it can be, and so whether a guard holds.

use super::origin::{Nullness, Origin, Position};
use super::resolver::Resolver;
use crate::eval::{Environment, instantiate};
use crate::hcl::{Expr, Kind};

/// How many combinations of its inputs an expression is folded for.
const MAX_COMBINATIONS: usize = 64;
const MAX_DEPTH: usize = 6;

#[derive(Default)]
pub struct Values {
    /// The values, folded as far as they go, so not all are literals. They may refer to another module, and so must
    /// never be written into code.
    pub seen: Vec<Expr>,
    /// Some origin could not be followed.
    pub is_partial: bool,
    /// A variable's user could supply yet another.
    pub is_assumed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    Certain(bool),
    /// The answer for the inputs in sight. Other inputs may give another.
    Assumed(bool),
    Open,
}

impl Values {
    /// Whether every value is a known literal, if defaults are trusted.
    pub fn are_literals(&self) -> bool {
        !self.is_partial && !self.seen.is_empty() && self.seen.iter().all(Expr::is_literal)
    }

    fn add(&mut self, value: Expr) {
        if self.seen.len() > MAX_COMBINATIONS {
            self.is_partial = true;
        } else if !self.seen.iter().any(|seen| seen.same_as(&value)) {
            self.seen.push(value);
        }
    }
}

impl<'a> Resolver<'a> {
    pub fn nullness(&self, expr: &Expr, at: &Position<'a>) -> Nullness {
        if expr.is_plainly_not_null() {
            return Nullness::Never;
        }
        if expr.is_null() {
            return Nullness::Maybe;
        }
        // In `x != null ? x : y`, only `y` can be null.
        if let Some((condition, then, otherwise)) = expr.branches() {
            let branches = [(then, true), (otherwise, false)].into_iter();
            let unchecked = branches.filter(|(branch, taken)| !condition.proves_not_null(branch, *taken));
            return unchecked.map(|(branch, _)| self.nullness(branch, at)).max().unwrap_or(Nullness::Never);
        }
        self.origins(expr, at).iter().map(|origin| self.nullness_of(origin)).max().unwrap_or(Nullness::Maybe)
    }

    pub(super) fn nullness_of(&self, origin: &Origin<'a>) -> Nullness {
        match origin {
            Origin::Written(value, _) if value.is_plainly_not_null() => Nullness::Never,
            Origin::Written(..) => Nullness::Maybe,
            // Testing what a provider computes for null would make `count` and `for_each` unknown at plan time.
            Origin::Object(object) => match object.names().as_slice() {
                [name]
                    if self.body_with(object.owner, name).value(name).is_some_and(|it| it.any(&mut Expr::is_null)) =>
                {
                    Nullness::Maybe
                }
                _ => Nullness::Never,
            },
            Origin::Module { .. } | Origin::Each(_) => Nullness::Never,
            Origin::Typed(_, inner) => {
                inner.iter().map(|origin| self.nullness_of(origin)).max().unwrap_or(Nullness::Maybe)
            }
            Origin::Supplied(nullness) | Origin::Opaque(nullness) => *nullness,
        }
    }

    /// Whether a collection is certain to have strings for keys: it is a map, an object or a set of strings.
    pub fn is_map(&self, collection: &Expr, at: &Position<'a>) -> bool {
        let is_map = |origin: &Origin| match origin {
            Origin::Written(value, _) => *value.kind() == Kind::Object,
            Origin::Typed(constraint, _) => {
                matches!(constraint.function_name(), Some("map" | "object")) || constraint.text() == "set(string)"
            }
            _ => false,
        };
        matches!(collection.bare().kind(), Kind::For(clause) if clause.makes_object)
            || self.origins(collection, at).iter().all(is_map)
    }

    pub fn values(&self, expr: &Expr, at: &Position<'a>) -> Values {
        self.values_from(self.origins(expr, at))
    }

    pub fn values_from(&self, origins: Vec<Origin<'a>>) -> Values {
        let mut values = Values::default();
        self.collect(origins, 0, &mut values);
        values
    }

    fn collect(&self, origins: Vec<Origin<'a>>, depth: usize, values: &mut Values) {
        for origin in Origin::untyped(&origins) {
            match origin {
                Origin::Written(value, _) if value.is_literal() => values.add(value),
                Origin::Written(value, at) if depth < MAX_DEPTH => self.fold(&value, &at, depth + 1, values),
                Origin::Object(object) if depth < MAX_DEPTH && object.owner.block.ident() == "resource" => {
                    let written = match object.names().as_slice() {
                        [name] if object.parts.len() == 1 => self.body_with(object.owner, name).value(name),
                        _ => None,
                    };
                    match written {
                        Some(value) => {
                            let at = Position::block(object.owner.id.module, object.owner.block);
                            self.collect(self.origins(value, &at), depth + 1, values);
                        }
                        None => values.is_partial = true,
                    }
                }
                Origin::Supplied(_) => values.is_assumed = true,
                _ => values.is_partial = true,
            }
        }
    }

    /// Folds `expr` once for each combination of the values that its references can have.
    fn fold(&self, expr: &Expr, at: &Position<'a>, depth: usize, values: &mut Values) {
        let mut inputs = Vec::new();
        self.inputs(expr, at, depth, &mut inputs);
        let mut combinations = 1;
        inputs.retain(|(_, known)| {
            let fits = combinations * known.seen.len() <= MAX_COMBINATIONS;
            combinations *= if fits { known.seen.len() } else { 1 };
            fits
        });
        values.is_assumed |= inputs.iter().any(|(_, known)| known.is_assumed);
        for mut combination in 0..combinations {
            let pick = |(reference, known): &(Expr, Values)| {
                let value = known.seen[combination % known.seen.len()].clone();
                combination /= known.seen.len();
                (reference.clone(), value)
            };
            values.add(instantiate(expr, &mut Picked(inputs.iter().map(pick).collect())));
        }
    }

    fn inputs(&self, expr: &Expr, at: &Position<'a>, depth: usize, found: &mut Vec<(Expr, Values)>) {
        let is_reference = expr.root().as_name().is_some() || matches!(expr.function_name(), Some("lookup" | "try"));
        if is_reference && !found.iter().any(|(known, _)| known.same_as(expr)) {
            let mut values = Values::default();
            self.collect(self.origins(expr, at), depth + 1, &mut values);
            if !values.is_partial && !values.seen.is_empty() {
                found.push((expr.clone(), values));
            }
        }
        if expr.root().as_name().is_none() {
            // What a `for` binds is spared by folding, so only its collection matters.
            let count = if matches!(expr.kind(), Kind::For(_)) { 1 } else { usize::MAX };
            expr.children().take(count).for_each(|child| self.inputs(child, at, depth, found));
        }
    }

    /// Whether a guard holds. One that fails to evaluate, as on an absent argument, does not.
    pub fn decide(&self, guard: &Expr, at: &Position<'a>) -> Decision {
        let verdict =
            |value: &Expr| value.as_bool().or((value.is_null() || value.as_error().is_some()).then_some(false));
        if let Some(holds) = verdict(guard) {
            return Decision::Certain(holds);
        }
        let mut values = Values::default();
        self.fold(guard, at, 0, &mut values);
        let mut verdicts = values.seen.iter().map(verdict);
        match verdicts
            .next()
            .flatten()
            .filter(|first| !values.is_partial && verdicts.all(|other| other == Some(*first)))
        {
            Some(holds) if values.is_assumed => Decision::Assumed(holds),
            Some(holds) => Decision::Certain(holds),
            None => Decision::Open,
        }
    }
}

struct Picked(Vec<(Expr, Expr)>);

impl Environment for Picked {
    fn resolve(&mut self, node: &Expr) -> Option<Expr> {
        self.0.iter().find(|(reference, _)| reference.same_as(node)).map(|(_, value)| value.clone())
    }
}
