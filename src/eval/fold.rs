//! Fills an expression's names in and folds what becomes constant.

use serde_json::Value;

use super::calls::{attempt, call, select};
use super::logic::{NeverNull, binary, conditional, logic, not};
use crate::hcl::{Entry, Expr, ForClause, Kind, Operator, from_number, to_number, to_text};

pub trait Environment {
    /// The value that the environment gives a node, if any. Nodes are offered from the top down, and an answer is not
    /// folded further.
    fn resolve(&mut self, node: &Expr) -> Option<Expr>;

    fn is_never_null(&self, _value: &Expr) -> bool {
        false
    }

    /// Whether `try` and `can` see an attribute of null fail, as in Terraform, although the environment makes it null.
    fn is_strict(&self) -> bool {
        false
    }
}

impl<F: FnMut(&Expr) -> Option<Expr>> Environment for F {
    fn resolve(&mut self, node: &Expr) -> Option<Expr> {
        self(node)
    }
}

/// Fills in a rule's expression and folds it. What the environment supplies is the user's code, and keeps its spelling.
/// The result may be a [`Kind::Error`].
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
    for template in node.children() {
        let mut child = walk(template, environment, bound);
        if let Some(function @ ("try" | "can")) = node.function_name()
            && template.is_step()
            && template.root().as_name().is_some()
            && child.as_error().is_none()
        {
            let base = walk(template.child(0), environment, bound);
            // What is picked from a collection that is written out is the user's own code, which needs no fallback.
            let is_picked = matches!(base.bare().kind(), Kind::Array | Kind::Object)
                && base.bare().children().any(|element| element.same_as(&child));
            if is_picked && children.iter().all(|earlier: &Expr| earlier.as_error().is_some()) {
                return if function == "try" { child } else { Expr::bool(true) };
            }
            let is_top = matches!(template.child(0).as_name(), Some("self" | "parent"));
            if (base.is_null() || base.as_error().is_some()) && environment.is_strict() && !is_top {
                child = Expr::error("null has no attributes");
            }
        }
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
        let is_computed_key =
            *node.kind() == Kind::Object && children.len() % 2 == 0 && *template.kind() == Kind::Parentheses;
        children.push(child.as_string().filter(|_| is_computed_key).map_or(child, |name| Expr::key(&name)));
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

/// The smallest equivalent of one node whose children are simplified already.
pub fn simplify(node: &Expr, never_null: NeverNull) -> Expr {
    let operands: Vec<&Expr> = node.children().map(Expr::bare).collect();
    despite_errors(node, &operands)
        .or_else(|| operands.iter().copied().find(|operand| operand.as_error().is_some()).cloned())
        .or_else(|| without_errors(node, &operands, never_null))
        .or_else(|| distribute(node, never_null))
        .unwrap_or_else(|| node.clone())
}

/// The forms that can have a value although one of their operands fails.
fn despite_errors(node: &Expr, operands: &[&Expr]) -> Option<Expr> {
    match (node.kind(), node.function_name(), operands) {
        (Kind::Conditional, _, [condition, then, otherwise]) => conditional(condition, then, otherwise),
        (Kind::Binary(operator @ (Operator::And | Operator::Or)), _, [left, right]) => logic(left, *operator, right),
        (_, Some("try"), _) => attempt(node),
        (_, Some("can"), [argument, ..]) => {
            (argument.as_error().is_some() || argument.is_literal()).then(|| Expr::bool(argument.is_literal()))
        }
        _ => None,
    }
}

fn without_errors(node: &Expr, operands: &[&Expr], never_null: NeverNull) -> Option<Expr> {
    match (node.kind(), operands) {
        (Kind::Not, [operand]) => not(operand),
        (Kind::Negate, [operand]) => Some(Expr::number(from_number(-to_number(&operand.value()?)?)?)),
        (Kind::Binary(Operator::And | Operator::Or), _) => None,
        (Kind::Binary(operator), [left, right]) => binary(left, *operator, right, never_null),
        (Kind::Call { expands: false }, _) => call(node.function_name()?, operands, never_null),
        (Kind::Call { expands: true }, [first @ .., last]) if *last.kind() == Kind::Array => {
            let spread = Expr::call(node.function_name()?, first.iter().copied().chain(last.children()).cloned());
            Some(simplify(&spread, never_null))
        }
        (Kind::Template { plain: true }, _) => node.pieces().map(|pieces| match node.children().any(Expr::is_null) {
            true => Expr::error("a string holds a null value"),
            false => Expr::from_pieces(pieces),
        }),
        (Kind::Attribute { .. } | Kind::Index | Kind::LegacyIndex, _) if !node.child(0).is_in_splat() => select(node),
        (Kind::For(clause), _) if !clause.is_directive && !clause.groups => {
            unroll(node, clause).or_else(|| without_condition(node, clause))
        }
        _ => None,
    }
}

/// A `for` over a collection that is written out becomes its results.
fn unroll(node: &Expr, clause: &ForClause) -> Option<Expr> {
    let mut entries = Vec::new();
    let mut left_out = Vec::new();
    // An object has no order, so one that becomes another keeps its author's, and its keys need not be known.
    let as_value = |key: &Expr| key.as_string().map_or_else(|| key.bare().clone(), |name| Expr::string(&name));
    let elements = match node.child(0).bare().entries().filter(|_| clause.makes_object) {
        Some(written) => written.into_iter().map(|(key, value)| (as_value(key), value.clone())).collect(),
        None => node.child(0).elements()?,
    };
    let source = node.child(0).bare();
    for (key, value) in elements {
        let bind = |part: &Expr| {
            instantiate(part, &mut |name: &Expr| match name.as_name()? {
                name if name == clause.value => Some(value.clone()),
                name => clause.binds(name).then(|| key.clone()),
            })
        };
        let parts: Vec<&Expr> = node.children().skip(1).collect();
        if clause.has_condition && !bind(parts[parts.len() - 1]).as_bool()? {
            left_out.push(key.clone());
            continue;
        }
        let entry = match clause.makes_object {
            true => match bind(parts[0]) {
                key if key.as_error().is_some() => return Some(key),
                key if key.is_literal() => Entry::keyed(Expr::key(&to_text(&key.value()?)?), bind(parts[1])),
                key => Entry::keyed(key, bind(parts[1])),
            },
            false => bind(parts[0]).into(),
        };
        if entry.value.as_error().is_some() {
            return Some(entry.value);
        }
        if entries
            .iter()
            .any(|other: &Entry| other.key.as_ref().zip(entry.key.as_ref()).is_some_and(|(a, b)| a.same_as(b)))
        {
            return Some(Expr::error("two elements get the same key"));
        }
        let (above, beside) = source.comments_of(&value);
        entries.push(Entry { above, beside, ..entry });
    }
    // A `for` that only filters keeps the object as its author wrote it.
    let only_filters = clause.makes_object
        && node.child(1).as_name() == clause.key.as_deref()
        && node.child(2).as_name() == Some(&clause.value);
    if let Some(written) = source.entries().filter(|_| only_filters) {
        let is_left_out = |index: &usize| left_out.iter().any(|key| key.same_as(&as_value(written[*index].0)));
        return Some(source.without(&(0..written.len()).filter(is_left_out).collect::<Vec<_>>()));
    }
    Some(if clause.makes_object { Expr::object(&entries, true) } else { Expr::array(entries) })
}

/// A `for` loses a condition that always holds.
fn without_condition(node: &Expr, clause: &ForClause) -> Option<Expr> {
    let parts = Vec::from_iter(node.children());
    let [collection, key @ .., value, condition] = &parts[..] else { return None };
    (clause.has_condition && condition.as_bool() == Some(true))
        .then(|| Expr::for_each((clause.key.as_deref(), &clause.value), collection, key.first().copied(), value, None))
}

/// `f(c ? a : b)` becomes `c ? f(a) : f(b)` where `f` then disappears from both branches.
fn distribute(node: &Expr, never_null: NeverNull) -> Option<Expr> {
    let candidates = match node.kind() {
        Kind::Conditional | Kind::For(_) => 1,
        // Each further conditional would double the code.
        Kind::Call { .. } if node.children().filter_map(Expr::branches).count() > 1 => 0,
        Kind::Not | Kind::Binary(_) | Kind::Call { expands: false } => node.children().len(),
        _ => 0,
    };
    let (index, (condition, then, otherwise)) =
        node.children().take(candidates).enumerate().find_map(|(index, child)| Some((index, child.branches()?)))?;
    let branch = |value: &Expr| {
        let applied = node.with_child(index, value.clone());
        let result = simplify(&applied, never_null);
        let is_settled = value.is_literal() || value.has_elements() || result.is_literal();
        (is_settled && !result.is(&applied) && result.as_error().is_none()).then_some(result)
    };
    Some(condition.choose(&branch(then)?, &branch(otherwise)?))
}

impl Expr {
    pub fn simplified(&self) -> Expr {
        simplify(self, &|_| false)
    }
}
