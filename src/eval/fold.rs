//! Fills an expression's names in and folds what becomes constant.

use serde_json::Value;

use super::simplify::simplify;
use crate::hcl::{Expr, Kind, Operator};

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
    walk(template, environment, &mut Vec::new())
}

/// `bound` holds the names of the `for` expressions around the node.
fn walk<'t>(node: &'t Expr, environment: &mut dyn Environment, bound: &mut Vec<&'t str>) -> Expr {
    let is_constant = |node: &Expr| matches!(node.kind(), Kind::Null | Kind::Bool(_) | Kind::Number | Kind::String);
    if is_constant(node) || (*node.kind() == Kind::Array && node.children().all(is_constant)) {
        return node.clone();
    }
    if !node.root().as_name().is_some_and(|name| bound.contains(&name))
        && let Some(resolved) = environment.resolve(node)
    {
        return resolved;
    }
    let (mut children, outer) = (Vec::new(), bound.len());
    for child in node.children() {
        let child = walk(child, environment, bound);
        // An operand that does not matter must not be resolved, because resolving may add a data source.
        match (node.kind(), children.is_empty().then(|| child.as_bool())) {
            (Kind::Conditional, Some(Some(holds))) => {
                return walk(node.child(if holds { 1 } else { 2 }), environment, bound);
            }
            (Kind::Binary(Operator::And), Some(Some(false))) => return Expr::bool(false),
            (Kind::Binary(Operator::Or), Some(Some(true))) => return Expr::bool(true),
            (Kind::For(clause), Some(_)) => bound.extend(clause.key.as_deref().into_iter().chain([&*clause.value])),
            (Kind::Parentheses, _) => return child,
            _ => {}
        }
        children.push(child);
    }
    bound.truncate(outer);
    let rebuilt = node.map_children(|index, old| (!old.is(&children[index])).then(|| children[index].clone()));
    simplify(rebuilt.as_ref().unwrap_or(node), &|value| environment.is_never_null(value))
}

/// The value of an expression whose names are the keys of `names`; a missing key is null.
pub fn evaluate(expr: &Expr, names: &Value) -> Result<Value, String> {
    let result = instantiate(expr, &mut |node: &Expr| node.as_name().map(|name| Expr::from_value(&names[name])));
    match result.as_error() {
        Some(reason) => Err(reason.to_owned()),
        None => result.value().ok_or_else(|| format!("`{expr}` uses a function that only Terraform can evaluate")),
    }
}
