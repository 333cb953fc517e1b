//! Rewrites one node, whose children are simplified already, into the smallest equivalent.

use super::function_table::Property;
use crate::hcl::{Expr, Kind, Operator, from_number, to_number};

/// Says whether a value is known never to be null.
pub type NeverNull<'a> = &'a dyn Fn(&Expr) -> bool;

/// Constructors that simplify what they build.
impl Expr {
    pub fn negated(&self) -> Expr {
        self.not().simplified()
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

    /// The `x` of `try(x, null)`.
    pub fn tried(&self) -> Option<&Expr> {
        self.arguments_of("try").filter(|forms| forms.len() == 2 && forms[1].is_null()).map(|forms| forms[0])
    }

    /// Whether the form of the expression alone rules null out.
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

pub fn conditional(condition: &Expr, then: &Expr, otherwise: &Expr) -> Option<Expr> {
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
    let shorter = |branch, holds| settled(condition, branch, holds).or_else(|| without_try(condition, branch, holds));
    if let Some(shorter) = shorter(then, true) {
        return Some(condition.choose(&shorter, otherwise));
    }
    if let Some(shorter) = shorter(otherwise, false) {
        return Some(condition.choose(then, &shorter));
    }
    if let Some((outer, inner, _)) =
        condition.branches().filter(|(.., no)| no.as_bool() == Some(false) && otherwise.is_literal())
    {
        return Some(outer.conditional(&inner.choose(then, otherwise), otherwise));
    }
    match condition.kind() {
        Kind::Not => Some(condition.child(0).bare().choose(otherwise, then)),
        // `x == null ? null : x` is just `x`.
        Kind::Binary(operator @ (Operator::Eq | Operator::NotEq)) => {
            let (if_equal, if_not) = if *operator == Operator::Eq { (then, otherwise) } else { (otherwise, then) };
            (condition.child(1).same_as(if_equal) && condition.child(0).same_as(if_not)).then(|| if_not.clone())
        }
        _ => None,
    }
}

/// The branch without a nested choice that asks the condition again, or its opposite. `None` if there is none.
fn settled(condition: &Expr, branch: &Expr, holds: bool) -> Option<Expr> {
    let (inner, then, otherwise) = branch.branches()?;
    let is_opposite = not(inner).is_some_and(|opposite| opposite.same_as(condition));
    if is_opposite || inner.same_as(condition) {
        return Some(if holds != is_opposite { then } else { otherwise }.clone());
    }
    let in_then = settled(condition, then, holds).map(|then| inner.choose(&then, otherwise));
    in_then.or_else(|| Some(inner.choose(then, &settled(condition, otherwise, holds)?)))
}

/// The branch with `x` for each `try(x, null)` that the condition has shown not to be null. `None` if there is none.
fn without_try(condition: &Expr, branch: &Expr, holds: bool) -> Option<Expr> {
    match branch.arguments_of("try").as_deref() {
        Some([value, fallback]) if fallback.is_null() && condition.proves_not_null(branch, holds) => {
            Some((*value).clone())
        }
        // A loop may give the names another meaning.
        _ if matches!(branch.kind(), Kind::For(_)) => None,
        _ => branch.map_children(|_, child| without_try(condition, child, holds)),
    }
}

pub fn logic(left: &Expr, operator: Operator, right: &Expr) -> Option<Expr> {
    let decisive = operator == Operator::Or;
    match (left.as_bool(), right.as_bool()) {
        (Some(value), _) | (_, Some(value)) if value == decisive => Some(Expr::bool(decisive)),
        (Some(_), _) => Some(right.clone()),
        (_, Some(_)) => Some(left.clone()),
        _ => left.same_as(right).then(|| left.clone()),
    }
}

pub fn not(operand: &Expr) -> Option<Expr> {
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

pub fn binary(left: &Expr, operator: Operator, right: &Expr, never_null: NeverNull) -> Option<Expr> {
    if let Operator::Eq | Operator::NotEq = operator {
        // `(x != null ? x : null) != null` only asks its own condition.
        if let Some((asked, value, _)) =
            left.branches().filter(|(_, _, otherwise)| right.is_null() && otherwise.is_null())
            && asked.proves_not_null(value, true)
        {
            return Some(if operator == Operator::NotEq { asked.clone() } else { asked.negated() });
        }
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
