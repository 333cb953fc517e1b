//! Fills an expression's names in and folds what becomes constant.

use std::borrow::Cow;

use serde_json::Value;
use smallvec::SmallVec;

use super::simplify::{operate, restructure};
use crate::hcl::{Expr, Kind, Operator, Parts};

pub trait Environment {
    /// What a node stands for, if it is the environment's to say. It is asked from the top down, and the answer is
    /// taken as it is.
    fn resolve(&mut self, node: &Expr) -> Option<Expr>;

    fn is_never_null(&self, _value: &Expr) -> bool {
        false
    }
}

impl<F: FnMut(&Expr) -> Option<Expr>> Environment for F {
    fn resolve(&mut self, node: &Expr) -> Option<Expr> {
        self(node)
    }
}

/// Folds the template's own nodes only: what the environment supplies keeps its spelling. The result may be an
/// [`Kind::Error`].
pub fn instantiate(template: &Expr, environment: &mut dyn Environment) -> Expr {
    walk(template, environment, &mut Vec::new()).into_owned()
}

/// Borrows what stays as it is: rules are shared between threads, so counting references to their nodes is slow.
fn walk<'t>(node: &'t Expr, environment: &mut dyn Environment, bound: &mut Vec<&'t str>) -> Cow<'t, Expr> {
    let is_constant = |node: &Expr| matches!(node.kind(), Kind::Null | Kind::Bool(_) | Kind::Number | Kind::String);
    if is_constant(node) || (matches!(node.kind(), Kind::Array) && node.children().all(is_constant)) {
        return Cow::Borrowed(node);
    }
    if (bound.is_empty() || !node.root().as_name().is_some_and(|name| bound.contains(&name)))
        && let Some(resolved) = environment.resolve(node)
    {
        return Cow::Owned(resolved);
    }
    if matches!(node.kind(), Kind::Key | Kind::Name) {
        return Cow::Borrowed(node);
    }
    let mut children: SmallVec<[Cow<Expr>; 4]> = SmallVec::new();
    let outer = bound.len();
    for child in node.children() {
        let child = walk(child, environment, bound);
        // What does not matter must not be resolved: that may have effects.
        match (node.kind(), children.is_empty().then(|| child.as_bool())) {
            (Kind::Conditional, Some(Some(holds))) => {
                return walk(node.child(if holds { 1 } else { 2 }), environment, bound);
            }
            (Kind::Binary(Operator::And), Some(Some(false))) => return Cow::Owned(Expr::bool(false)),
            (Kind::Binary(Operator::Or), Some(Some(true))) => return Cow::Owned(Expr::bool(true)),
            (Kind::For(clause), Some(_)) => bound.extend(clause.key.as_deref().into_iter().chain([&*clause.value])),
            (Kind::Parentheses, _) => return child,
            _ => {}
        }
        children.push(child);
    }
    bound.truncate(outer);
    let never_null = |value: &Expr| environment.is_never_null(value);
    let operands: Parts = children.iter().map(|child| child.bare()).collect();
    Cow::Owned(operate(node, &operands, &never_null).unwrap_or_else(|| {
        let rebuilt =
            node.map_children(|index, old| (!old.is(&children[index])).then(|| Expr::clone(&children[index])));
        restructure(rebuilt.as_ref().unwrap_or(node), &never_null)
    }))
}

/// The value of an expression whose names are the keys of `names`; a missing key is null.
pub fn evaluate(expr: &Expr, names: &Value) -> Result<Value, String> {
    let result = instantiate(expr, &mut |node: &Expr| node.as_name().map(|name| Expr::from_value(&names[name])));
    match result.as_error() {
        Some(reason) => Err(reason.to_owned()),
        None => result.value().ok_or_else(|| format!("`{expr}` uses a function that only Terraform can evaluate")),
    }
}
