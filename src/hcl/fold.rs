//! Fills an expression's names in and folds what becomes constant.

use serde_json::Value;

use super::expr::{Expr, Kind};
use super::simplify::simplify;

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

fn walk(node: &Expr, environment: &mut dyn Environment, bound: &mut Vec<String>) -> Expr {
    if !is_bound(node, bound)
        && let Some(resolved) = environment.resolve(node)
    {
        return resolved;
    }
    let mut children: Vec<Expr> = Vec::with_capacity(node.children().len());
    let outer = bound.len();
    for child in node.children() {
        children.push(walk(child, environment, bound));
        match node.kind() {
            // The branch not taken must not be resolved: that may have effects.
            Kind::Conditional if children.len() == 1 => {
                if let Some(holds) = children[0].as_bool() {
                    return walk(node.child(if holds { 1 } else { 2 }), environment, bound);
                }
            }
            Kind::For(clause) if children.len() == 1 => bound.extend(clause.key.iter().chain([&clause.value]).cloned()),
            Kind::Parentheses => return children.swap_remove(0),
            _ => {}
        }
    }
    bound.truncate(outer);
    let rebuilt = node.map_children(|index, old| (!old.is(&children[index])).then(|| children[index].clone()));
    simplify(rebuilt.as_ref().unwrap_or(node), &|value| environment.is_never_null(value))
}

fn is_bound(node: &Expr, bound: &[String]) -> bool {
    !bound.is_empty() && node.chain().0.as_name().is_some_and(|name| bound.iter().any(|b| b == name))
}

/// Replaces nodes from the top down without folding, sparing names that a `for` binds. `None` if nothing changed.
pub fn substitute(expr: &Expr, replace: &mut dyn FnMut(&Expr) -> Option<Expr>) -> Option<Expr> {
    replace(expr).or_else(|| {
        expr.map_children(|index, child| match expr.kind() {
            Kind::For(clause) if index > 0 => substitute(child, &mut |node| {
                if node.chain().0.as_name().is_some_and(|name| clause.binds(name)) { None } else { replace(node) }
            }),
            _ => substitute(child, replace),
        })
    })
}

/// The value of an expression whose names are the keys of `names`; a missing key is null.
pub fn evaluate(expr: &Expr, names: &Value) -> Result<Value, String> {
    let result = instantiate(expr, &mut |node: &Expr| node.as_name().map(|name| Expr::from_value(&names[name])));
    match result.as_error() {
        Some(reason) => Err(reason.to_owned()),
        None => result.value().ok_or_else(|| format!("`{expr}` uses a function that only Terraform can evaluate")),
    }
}
