//! Gives the wrappers that the rules have put around a value their final form, which depends on the input's new type.

use super::object::{is_deleted, is_over_null, is_patch, written_entries};
use super::shape::Shape;
use super::walk::{ENTRY, LIST_OR_MAP};
use crate::hcl::{Entry, Expr, ForClause, Kind, Operator};
use crate::rewrite::nested::unused_name;
use crate::schema::{Mode, Type};

/// `None` if there is nothing to do.
pub fn tidy(value: &Expr, kind: &Type) -> Option<Expr> {
    let inner = value.map_children(|index, child| match child.bare().arguments_of(LIST_OR_MAP).as_deref() {
        // The type says what a loop or `values` gives, and not whether it takes a list or a map.
        Some([map])
            if index == 0 && (matches!(value.kind(), Kind::For(_)) || value.function_name() == Some("values")) =>
        {
            let map = tidy(map, type_of_child(value, index, kind)).unwrap_or_else(|| (*map).clone());
            let ignores_keys = !matches!(value.kind(), Kind::For(clause) if clause.key.is_some());
            Some(list_or_map(&map, Some(Shape::List).filter(|_| ignores_keys && value.function_name().is_none())))
        }
        _ => tidy(child, type_of_child(value, index, kind)),
    });
    let node = inner.as_ref().unwrap_or(value);
    let own = match (node.kind(), node.function_name()) {
        (_, Some("merge")) if node.children().any(is_patch) => Some(apply_patches(node, kind)),
        (_, Some(LIST_OR_MAP)) => Some(list_or_map(node.child(0), Shape::of_type(kind))),
        (Kind::For(clause), _) => shorter_loop(node, clause),
        (Kind::Conditional, _)
            if inner.is_some()
                && let Some(tested) = needlessly_tested(node) =>
        {
            Some(tested.clone())
        }
        (Kind::Conditional, _) => with_untyped_null(value, node, kind),
        _ => None,
    };
    own.or(inner)
}

fn type_of_child<'t>(value: &Expr, index: usize, kind: &'t Type) -> &'t Type {
    let element = match kind {
        Type::List(of) | Type::Set(of) | Type::Map(of) => of,
        _ => &Type::Any,
    };
    match (value.kind(), kind) {
        (Kind::Object, Type::Object(block)) if index % 2 == 1 => {
            let member = value.child(index - 1).as_string().and_then(|name| block.fields.get(&name));
            member.map_or(&Type::Any, |member| &member.kind)
        }
        (Kind::Object | Kind::Array, _) => element,
        (Kind::For(clause), _) if index == 1 + usize::from(clause.makes_object) && !clause.groups => element,
        // A loop that hands its elements on as they are takes them in the type that it gives them.
        (Kind::For(clause), _)
            if index == 0 && value.child(1 + usize::from(clause.makes_object)).as_name() == Some(&clause.value) =>
        {
            if clause.groups {
                &Type::Any
            } else {
                kind
            }
        }
        (Kind::Conditional, _) if index > 0 => kind,
        (Kind::Parentheses, _) => kind,
        _ if matches!(
            value.function_name(),
            Some("merge" | "concat" | "tolist" | "tomap" | "values" | LIST_OR_MAP)
        ) =>
        {
            kind
        }
        _ => &Type::Any,
    }
}

fn apply_patches(call: &Expr, kind: &Type) -> Expr {
    let merged = |mut parts: Vec<Expr>| if parts.len() == 1 { parts.remove(0) } else { Expr::call("merge", parts) };
    let object = |entries: &[(String, &Expr)]| {
        let entry = |(name, value): &(String, &Expr)| Entry::keyed(Expr::key(name), (*value).clone());
        (!entries.is_empty()).then(|| Expr::object(&Vec::from_iter(entries.iter().map(entry)), true))
    };
    let mut parts: Vec<Expr> = Vec::new();
    for part in call.children() {
        let Some(mut entries) = written_entries(part).filter(|_| is_patch(part)) else {
            parts.push(part.clone());
            continue;
        };
        if let [base] = &parts[..] {
            let is_own = |name: &str, read: &Expr| read.attribute_name() == Some(name) && read.child(0).same_as(base);
            entries.retain(|(name, value)| !is_own(name, value.tried().unwrap_or(value)));
        }
        // An object type drops the keys that it lacks, and takes null for a key that is left out.
        if let Type::Object(block) = kind {
            entries.retain(|(name, value)| !is_deleted(value) || block.fields.contains_key(name));
            parts.extend(object(&entries));
            continue;
        }
        let (certain, mut optional): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|(_, it)| it.is_plainly_not_null());
        if !optional.is_empty() {
            let names = Expr::array(optional.iter().map(|(name, _)| Expr::string(name)));
            // A loop fails on null, which `merge` takes for an empty object.
            if parts.len() == 1 && is_over_null(part) {
                parts.insert(0, Expr::object(&[], true));
            }
            let base = merged(std::mem::take(&mut parts));
            parts.push(filtered(&base, |key, _| Expr::call("contains", [names, key.clone()]).not()));
        }
        optional.retain(|(_, value)| !value.is_null());
        parts.extend(object(&certain));
        parts.extend(
            object(&optional).map(|all| filtered(&all, |_, value| value.binary(Operator::NotEq, &Expr::null()))),
        );
    }
    merged(parts)
}

fn filtered(object: &Expr, condition: impl FnOnce(&Expr, &Expr) -> Expr) -> Expr {
    let [key, value] = ["key", "value"].map(|name| Expr::name(&unused_name(name, &[object])));
    Expr::for_each((Some(key.text()), value.text()), object, Some(&key), &value, Some(&condition(&key, &value)))
}

/// `map` is a loop that makes a map, or the collection itself if the loop had nothing left to do.
fn list_or_map(map: &Expr, shape: Option<Shape>) -> Expr {
    let Kind::For(clause) = map.kind() else { return map.clone() };
    if !clause.value.starts_with(ENTRY) {
        return map.clone();
    }
    let key = clause.key.as_deref().filter(|key| map.child(2).mentions(key));
    let list = Expr::for_each((key, &clause.value), map.child(0), None, map.child(2), None);
    match shape {
        Some(Shape::List) => list,
        Some(_) => map.clone(),
        // `merge` refuses a list.
        None => Expr::call("try", [map.with_child(0, Expr::call("merge", [map.child(0).clone()])), list]),
    }
}

/// A loop of the rules without the key that it does not use, or its collection if it changes nothing.
fn shorter_loop(node: &Expr, clause: &ForClause) -> Option<Expr> {
    let is_ours = |key: &&str| clause.value.starts_with(ENTRY) && key.starts_with(ENTRY) && !clause.has_condition;
    let (key, result) = (clause.key.as_deref().filter(is_ours)?, node.children().next_back()?);
    if result.as_name() == Some(&clause.value) && (!clause.makes_object || node.child(1).as_name() == Some(key)) {
        return Some(node.child(0).bare().clone());
    }
    (!clause.makes_object && !result.mentions(key))
        .then(|| Expr::for_each((None, &clause.value), node.child(0), None, result, None))
}

/// The `x` of `x == null ? null : x`, also where the first `x` has a fallback of null.
fn needlessly_tested(node: &Expr) -> Option<&Expr> {
    let (condition, then, otherwise) = node.branches()?;
    let is_null_test =
        *condition.kind() == Kind::Binary(Operator::Eq) && condition.child(1).is_null() && then.is_null();
    let tested = condition.children().next().filter(|_| is_null_test)?;
    tested.tried().unwrap_or(tested).same_as(otherwise).then_some(tested)
}

/// The null of a conditional takes the type of the other branch. For an empty object, or a patch over null, that type
/// lacks the required keys, and Terraform refuses it. A loop gives a null without a type. `before` is `node` untidied.
fn with_untyped_null(before: &Expr, node: &Expr, kind: &Type) -> Option<Expr> {
    let Type::Object(block) = kind else { return None };
    let (condition, then, otherwise) = node.branches()?;
    let (condition, value) = match (then.is_null(), otherwise.is_null()) {
        (false, true) => (condition.clone(), then),
        (true, false) => (condition.negated(), otherwise),
        _ => return None,
    };
    let is_patched = before.children().skip(1).any(|branch| branch.bare().children().any(is_patch));
    let is_counted = condition
        .any(&mut |part| part.function_name() == Some("length") && part.children().any(|it| it.same_as(value)));
    let has_required = block.fields.values().any(|member| member.mode == Mode::Required);
    (has_required && (is_patched || is_counted) && *value.kind() != Kind::Object).then(|| {
        Expr::call("one", [Expr::for_each((None, "_"), &Expr::array([Expr::number(1)]), None, value, Some(&condition))])
    })
}
