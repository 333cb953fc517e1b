//! Gives the wrappers that the rules have put around a value their final form, which depends on the input's new type.

use super::object::{is_deleted, is_patch, written_entries};
use super::shape::Shape;
use super::walk::{ENTRY, LIST_OR_MAP};
use crate::hcl::{Entry, Expr, ForClause, Kind, Operator};
use crate::rewrite::nested::unused_name;
use crate::schema::Type;

/// `None` if there is nothing to do.
pub fn tidy(value: &Expr, kind: &Type) -> Option<Expr> {
    let inner = value.map_children(|index, child| tidy(child, type_of_child(value, index, kind)));
    let node = inner.as_ref().unwrap_or(value);
    let own = match (node.kind(), node.function_name()) {
        (_, Some("merge")) if node.children().any(is_patch) => Some(apply_patches(node, kind)),
        (_, Some(LIST_OR_MAP)) => Some(list_or_map(node.child(0), kind)),
        (Kind::For(clause), _) => shorter_loop(node, clause),
        (Kind::Conditional, _) if inner.is_some() => Some(without_null_check(node)),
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
        (Kind::Conditional, _) if index > 0 => kind,
        (Kind::Parentheses, _) => kind,
        _ if matches!(value.function_name(), Some("merge" | "concat" | "tolist" | "tomap" | LIST_OR_MAP)) => kind,
        _ => &Type::Any,
    }
}

fn apply_patches(call: &Expr, kind: &Type) -> Expr {
    let merged = |mut parts: Vec<Expr>| if parts.len() == 1 { parts.remove(0) } else { Expr::call("merge", parts) };
    let object = |entries: &[(String, &Expr)]| {
        let entry = |(name, value): &(String, &Expr)| Entry::keyed(Expr::key(name), (*value).clone());
        (!entries.is_empty()).then(|| Expr::object(&Vec::from_iter(entries.iter().map(entry)), true))
    };
    let mut parts = Vec::new();
    for part in call.children() {
        let Some(mut entries) = written_entries(part).filter(|_| is_patch(part)) else {
            parts.push(part.clone());
            continue;
        };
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
fn list_or_map(map: &Expr, kind: &Type) -> Expr {
    let Kind::For(clause) = map.kind() else { return map.clone() };
    if !clause.value.starts_with(ENTRY) {
        return map.clone();
    }
    let key = clause.key.as_deref().filter(|key| map.child(2).mentions(key));
    let list = Expr::for_each((key, &clause.value), map.child(0), None, map.child(2), None);
    match Shape::of_type(kind) {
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

/// `x` for `x == null ? null : x`, also where the first `x` has a fallback of null.
fn without_null_check(node: &Expr) -> Expr {
    let Some((condition, then, otherwise)) = node.branches() else { return node.clone() };
    if *condition.kind() != Kind::Binary(Operator::Eq) || !condition.child(1).is_null() || !then.is_null() {
        return node.clone();
    }
    let tested = condition.child(0);
    let read = tested.arguments_of("try").filter(|forms| forms.len() == 2 && forms[1].is_null()).map(|forms| forms[0]);
    if read.unwrap_or(tested).same_as(otherwise) { tested.clone() } else { node.clone() }
}
