//! Rewrites one node, whose children are simplified already, into the smallest equivalent.

use serde_json::Value;

use super::function_table::Property;
use super::{functions, instantiate};
use crate::hcl::{Entry, Expr, ForClause, Kind, Operator, from_number, to_number, to_text};

type NeverNull<'a> = &'a dyn Fn(&Expr) -> bool;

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
        (Kind::Template { plain: true }, _) => node.pieces().map(|pieces| match node.children().any(Expr::is_null) {
            true => Expr::error("a string holds a null value"),
            false => Expr::from_pieces(pieces),
        }),
        (Kind::Attribute { .. } | Kind::Index | Kind::LegacyIndex, _) if !node.child(0).is_in_splat() => select(node),
        (Kind::For(clause), _) if !clause.is_directive && !clause.groups => unroll(node, clause),
        _ => None,
    }
}

/// Shorthands that simplify as they build.
impl Expr {
    pub fn simplified(&self) -> Expr {
        simplify(self, &|_| false)
    }

    pub fn negated(&self) -> Expr {
        not(self.bare()).unwrap_or_else(|| self.not().simplified())
    }

    pub fn and(&self, other: &Expr) -> Expr {
        logic(self.bare(), Operator::And, other.bare())
            .unwrap_or_else(|| self.binary(Operator::And, other).simplified())
    }

    /// Like [`Expr::and`], but `other` may fail where `self` is false. Terraform evaluates both sides of `&&`.
    pub fn and_then(&self, other: &Expr) -> Expr {
        let can_fail = other.any(&mut |part| match part.kind() {
            Kind::Call { .. } => !matches!(part.function_name(), Some("try" | "can")) && !part.is_literal(),
            _ => part.is_step() && part.chain().1.len() > 1,
        });
        let is_guarded = |part: &Expr| self.proves_not_null(part, true);
        let compares = |part: &Expr| matches!(part.kind(), Kind::Binary(Operator::Eq | Operator::NotEq));
        let needs_value =
            is_guarded(other) || other.any(&mut |part| !compares(part) && part.children().any(is_guarded));
        if can_fail || needs_value { self.choose(other, &Expr::bool(false)) } else { self.and(other) }
    }

    /// Whether this condition's being `holds` means that `value` is not null.
    pub fn proves_not_null(&self, value: &Expr, holds: bool) -> bool {
        let node = self.bare();
        match node.kind() {
            Kind::Not => node.child(0).proves_not_null(value, !holds),
            Kind::Binary(operator @ (Operator::And | Operator::Or)) => {
                (*operator == Operator::And) == holds && node.children().any(|part| part.proves_not_null(value, holds))
            }
            Kind::Binary(operator @ (Operator::Eq | Operator::NotEq)) => {
                (*operator == Operator::NotEq) == holds
                    && node.children().any(Expr::is_null)
                    && node.children().any(|side| side.same_as(value))
            }
            _ => false,
        }
    }

    pub fn or(&self, other: &Expr) -> Expr {
        logic(self.bare(), Operator::Or, other.bare()).unwrap_or_else(|| self.binary(Operator::Or, other).simplified())
    }

    pub fn choose(&self, then: &Expr, otherwise: &Expr) -> Expr {
        conditional(self.bare(), then.bare(), otherwise.bare())
            .unwrap_or_else(|| self.conditional(then, otherwise).simplified())
    }

    /// The condition and both branches, unwrapped.
    pub fn branches(&self) -> Option<(&Expr, &Expr, &Expr)> {
        let node = self.bare();
        (*node.kind() == Kind::Conditional).then(|| (node.child(0).bare(), node.child(1).bare(), node.child(2).bare()))
    }

    /// Whether the form alone rules null out.
    pub fn is_plainly_not_null(&self) -> bool {
        let node = self.bare();
        match node.kind() {
            Kind::Conditional => node.child(1).is_plainly_not_null() && node.child(2).is_plainly_not_null(),
            Kind::Null | Kind::Name | Kind::Error => false,
            Kind::Call { .. } if node.calls(Property::KeepsNull) => node.children().all(Expr::is_plainly_not_null),
            // Nothing is known of a provider's function.
            Kind::Call { .. } => {
                !node.calls(Property::MayGiveNull) && !node.function_name().unwrap_or_default().contains("::")
            }
            _ => !node.is_step() || node.is_in_splat(),
        }
    }
}

fn conditional(condition: &Expr, then: &Expr, otherwise: &Expr) -> Option<Expr> {
    if let Some(holds) = condition.as_bool() {
        return Some(if holds { then } else { otherwise }.clone());
    }
    if condition.is_null() {
        return Some(Expr::error("a condition is null"));
    }
    if [condition, then, otherwise].iter().any(|part| part.as_error().is_some()) {
        return None;
    }
    if then.same_as(otherwise) {
        return Some(then.clone());
    }
    match (then.kind(), otherwise.kind()) {
        (Kind::Bool(true), Kind::Bool(false)) => return Some(condition.clone()),
        (Kind::Bool(false), Kind::Bool(true)) => return Some(condition.negated()),
        _ => {}
    }
    if let Some((_, inner, _)) = then.branches().filter(|(inner, ..)| inner.same_as(condition)) {
        return Some(condition.choose(inner, otherwise));
    }
    if let Some((_, _, inner)) = otherwise.branches().filter(|(inner, ..)| inner.same_as(condition)) {
        return Some(condition.choose(then, inner));
    }
    if let Some((outer, inner, _)) =
        condition.branches().filter(|(.., no)| no.as_bool() == Some(false) && otherwise.is_literal())
    {
        return Some(outer.conditional(&inner.choose(then, otherwise), otherwise));
    }
    match condition.kind() {
        Kind::Not => Some(condition.child(0).bare().choose(otherwise, then)),
        // `x == null ? null : x`
        Kind::Binary(operator @ (Operator::Eq | Operator::NotEq)) => {
            let (if_equal, if_not) = if *operator == Operator::Eq { (then, otherwise) } else { (otherwise, then) };
            (condition.child(1).same_as(if_equal) && condition.child(0).same_as(if_not)).then(|| if_not.clone())
        }
        _ => None,
    }
}

fn logic(left: &Expr, operator: Operator, right: &Expr) -> Option<Expr> {
    let decisive = operator == Operator::Or;
    match (left.as_bool(), right.as_bool()) {
        (Some(value), _) | (_, Some(value)) if value == decisive => Some(Expr::bool(decisive)),
        (Some(_), _) => Some(right.clone()),
        (_, Some(_)) => Some(left.clone()),
        _ => left.same_as(right).then(|| left.clone()),
    }
}

fn attempt(node: &Expr) -> Option<Expr> {
    let mut options: Vec<Expr> = node.children().filter(|option| option.bare().as_error().is_none()).cloned().collect();
    if let Some(last) = options.iter().position(Expr::is_literal) {
        options.truncate(last + 1);
    }
    match options.len() {
        0 => None,
        1 => options.pop(),
        count => (count < node.children().len()).then(|| Expr::call("try", options)),
    }
}

fn not(operand: &Expr) -> Option<Expr> {
    match operand.kind() {
        Kind::Null => Some(Expr::error("null cannot be negated")),
        Kind::Not => Some(operand.child(0).bare().clone()),
        Kind::Binary(Operator::Eq) => Some(operand.child(0).binary(Operator::NotEq, operand.child(1))),
        Kind::Binary(Operator::NotEq) => Some(operand.child(0).binary(Operator::Eq, operand.child(1))),
        Kind::Binary(Operator::Greater)
            if operand.child(0).function_name() == Some("length") && operand.child(1).text() == "0" =>
        {
            Some(operand.child(0).binary(Operator::Eq, operand.child(1)))
        }
        _ => operand.as_bool().map(|value| Expr::bool(!value)),
    }
}

fn binary(left: &Expr, operator: Operator, right: &Expr, never_null: NeverNull) -> Option<Expr> {
    if let Operator::Eq | Operator::NotEq = operator {
        let differs_from_null = |a: &Expr, b: &Expr| b.is_null() && (a.is_plainly_not_null() || never_null(a));
        let equal = match differs_from_null(left, right) || differs_from_null(right, left) {
            true => false,
            false => left.equals(right)?,
        };
        return Some(Expr::bool(equal == (operator == Operator::Eq)));
    }
    let (Some(a), Some(b)) = (to_number(&left.value()?), to_number(&right.value()?)) else {
        return Some(Expr::error("an operand is not a number"));
    };
    let number = match operator {
        Operator::Less => return Some(Expr::bool(a < b)),
        Operator::LessEq => return Some(Expr::bool(a <= b)),
        Operator::Greater => return Some(Expr::bool(a > b)),
        Operator::GreaterEq => return Some(Expr::bool(a >= b)),
        Operator::Plus => a + b,
        Operator::Minus => a - b,
        Operator::Mul => a * b,
        Operator::Div => a / b,
        _ => a % b,
    };
    // Terraform computes with more precision, so only whole results are certain.
    from_number(number).filter(|number| number.is_i64()).map(Expr::number)
}

fn select(node: &Expr) -> Option<Expr> {
    let base = node.child(0).bare();
    if !matches!(base.kind(), Kind::Array | Kind::Object) && !base.is_literal() {
        return None;
    }
    let key = match node.kind() {
        Kind::Index => node.child(1).value()?,
        Kind::LegacyIndex => Value::String(node.gap(1).rsplit('.').next()?.to_owned()),
        _ => Value::String(node.attribute_name()?.to_owned()),
    };
    let found = match base.kind() {
        Kind::Array => to_number(&key).filter(|n| *n >= 0.0).and_then(|index| base.children().nth(index as usize)),
        Kind::Object if has_literal_keys(base) => base.entry(&to_text(&key)?),
        Kind::Null | Kind::Bool(_) | Kind::Number | Kind::String => None,
        _ => return None,
    };
    Some(found.cloned().unwrap_or_else(|| Expr::error("a key or index does not exist")))
}

fn has_literal_keys(object: &Expr) -> bool {
    object.children().step_by(2).all(|key| key.as_str().is_some())
}

fn is_empty(collection: &Expr) -> bool {
    matches!(collection.kind(), Kind::Array | Kind::Object) && collection.children().len() == 0
}

fn call(name: &str, arguments: &[&Expr], never_null: NeverNull) -> Option<Expr> {
    let is_array = |argument: &Expr| *argument.kind() == Kind::Array;
    match (name, arguments) {
        ("fail", [reason]) => Some(Expr::error(&reason.as_string().unwrap_or_else(|| reason.to_string()))),
        ("coalesce", _) => {
            let is_skipped = |option: &Expr| option.is_null() || option.text() == "\"\"";
            let options: Vec<&Expr> = arguments.iter().copied().filter(|option| !is_skipped(option)).collect();
            // It also skips the empty string, so a value that is never null only settles it among non-strings.
            let no_strings = options.iter().any(|option| matches!(option.kind(), Kind::Bool(_) | Kind::Number));
            let is_set = |option: &Expr| option.is_plainly_not_null() || never_null(option);
            match options.as_slice() {
                [] => Some(Expr::error("all arguments of coalesce are null or empty")),
                [first, rest @ ..] if rest.is_empty() || first.is_literal() || (no_strings && is_set(first)) => {
                    Some((*first).clone())
                }
                _ => (options.len() < arguments.len()).then(|| Expr::call(name, options.into_iter().cloned())),
            }
        }
        ("length", [list]) if is_array(list) => Some(Expr::number(list.children().len())),
        ("one", [list]) if is_array(list) && list.children().len() == 1 => Some(list.child(0).clone()),
        ("tolist" | "toset", [inner]) if inner.function_name() == Some(name) => Some((*inner).clone()),
        ("lookup", [map, key, default]) if *map.kind() == Kind::Object && has_literal_keys(map) && key.is_literal() => {
            Some(map.entry(&to_text(&key.value()?)?).unwrap_or(default).clone())
        }
        ("keys", [map]) if *map.kind() == Kind::Object => {
            Some(Expr::array(map.elements()?.into_iter().map(|(key, _)| key)))
        }
        ("flatten", [list]) if is_array(list) && !list.is_literal() => flattened(list).map(Expr::array),
        (_, [text, rest @ ..]) if *text.kind() == (Kind::Template { plain: true }) => {
            super::prefix::call(name, text, rest)
        }
        ("startswith", [text, prefix]) if matches!(text.function_name(), Some("upper" | "lower")) => {
            super::prefix::call(name, text, &[prefix])
        }
        ("contains", [list, value]) if is_array(list) && list.is_literal() && value.is_literal() => {
            let found = list.children().try_fold(false, |found, element| Some(found || element.equals(value)?));
            found.map(Expr::bool)
        }

        ("concat", [only]) => Some((*only).clone()),
        ("concat", lists) if lists.iter().any(|list| is_empty(list)) && !lists.iter().all(|list| is_empty(list)) => {
            Some(Expr::call(name, lists.iter().copied().filter(|list| !is_empty(list)).cloned()).simplified())
        }
        ("concat", lists) if lists.iter().all(|list| is_array(list)) => {
            Some(Expr::array(lists.iter().flat_map(|list| list.children()).cloned()))
        }
        _ if !arguments.iter().all(|argument| argument.is_literal()) => None,
        _ => {
            let values: Vec<Value> = arguments.iter().map(|argument| argument.value()).collect::<Option<_>>()?;
            let result = functions::call(name, &values)?;
            Some(
                result.map_or_else(
                    || Expr::error(&format!("{name}() refuses this value")),
                    |value| Expr::from_value(&value),
                ),
            )
        }
    }
}

/// The leaves of nested lists, if none of them could be a list itself.
fn flattened(value: &Expr) -> Option<Vec<Expr>> {
    match value.bare().kind() {
        Kind::Array => Some(value.bare().children().map(flattened).collect::<Option<Vec<_>>>()?.concat()),
        Kind::Object | Kind::Template { .. } => Some(vec![value.clone()]),
        _ => value.is_literal().then(|| vec![value.clone()]),
    }
}

/// A `for` over a collection that is written out becomes its results.
fn unroll(node: &Expr, clause: &ForClause) -> Option<Expr> {
    let mut entries = Vec::new();
    let mut left_out = Vec::new();
    for (key, value) in node.child(0).elements()? {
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
            true => Entry::keyed(Expr::key(&to_text(&bind(parts[0]).value()?)?), bind(parts[1])),
            false => bind(parts[0]).into(),
        };
        if entry.value.as_error().is_some() {
            return Some(entry.value);
        }
        entries.push(entry);
    }
    // A mere filter keeps the object as its author wrote it.
    let source = node.child(0).bare();
    let only_filters = clause.makes_object
        && node.child(1).as_name() == clause.key.as_deref()
        && node.child(2).as_name() == Some(&clause.value);
    if let Some(written) = source.entries().filter(|_| only_filters) {
        let is_left_out = |index: &usize| left_out.iter().any(|key| key.as_string() == written[*index].0.as_string());
        return Some(source.without(&(0..written.len()).filter(is_left_out).collect::<Vec<_>>()));
    }
    Some(if clause.makes_object { Expr::object(&entries, true) } else { Expr::array(entries) })
}

impl Expr {
    /// Whether [`Expr::elements`] would give them.
    pub fn has_elements(&self) -> bool {
        let node = self.bare();
        match node.kind() {
            Kind::Array => true,
            Kind::Object => has_literal_keys(node),
            Kind::Call { .. } => node.is_literal(),
            _ => false,
        }
    }

    /// Keys and values in Terraform's order, if this is a collection that is written out.
    pub fn elements(&self) -> Option<Vec<(Expr, Expr)>> {
        let node = self.bare();
        match node.kind() {
            Kind::Array => {
                Some(node.children().enumerate().map(|(i, value)| (Expr::number(i), value.clone())).collect())
            }
            Kind::Object => {
                let entries = node.entries()?.into_iter().map(|(key, value)| Some((key.as_string()?, value.clone())));
                let sorted: std::collections::BTreeMap<_, _> = entries.collect::<Option<_>>()?;
                Some(sorted.into_iter().map(|(key, value)| (Expr::string(&key), value)).collect())
            }
            Kind::Call { .. } => Some(
                node.value()?.as_array()?.iter().map(Expr::from_value).map(|value| (value.clone(), value)).collect(),
            ),
            _ => None,
        }
    }
}

/// `f(c ? a : b)` becomes `c ? f(a) : f(b)` where `f` then disappears from both branches.
fn distribute(node: &Expr, never_null: NeverNull) -> Option<Expr> {
    let candidates = match node.kind() {
        Kind::Conditional | Kind::For(_) => 1,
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
