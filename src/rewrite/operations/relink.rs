//! `relink`: takes another attribute of the resource that a value comes from.

use super::nulls::unless_null;
use super::{Run, cannot_convert};
use crate::analysis::{At, Origin, World};
use crate::hcl::{Expr, Kind};
use crate::model::Kind as FindingKind;
use crate::rewrite::draft::{Note, sentences};
use crate::rewrite::scope::Scope;
use crate::rules::{Both, Relink};

const MAX_DEPTH: usize = 24;

pub fn apply<'a>(run: &mut Run<'_, '_, 'a>, relink: &'a Relink) {
    let (rule, from, to) = (run.rule, &relink.from[..], &relink.to[..]);
    let mut fired = false;
    for (place, id) in run.draft.find(from) {
        let Some(old) = run.draft.get(&place, id).and_then(|item| item.value().cloned()) else { continue };
        if !run.holds(&place, Some(id)) {
            continue;
        }
        let mut scope = run.scope(&place).about(run.draft.get(&place, id));
        let mut is_built = false;
        let value = resolve(&mut scope, relink, &old, &mut is_built);
        let is_settled = from == to && Linker::new(&scope, &relink.take, Some(relink)).is_taken(&old, scope.at());
        let data_sources = scope.data_sources;
        let value = match value {
            _ if is_settled && value.as_ref().is_none_or(|value| is_built || value.as_error().is_some()) => continue,
            Some(value) if value.as_error().is_none() => value,
            other => {
                let sources: Vec<String> =
                    relink.sources.iter().map(|(type_name, _)| format!("`{type_name}`")).collect();
                let wanted = format!("Set `{}` to the `{}` of its {}", to.join("."), relink.take, sources.join(" or "));
                let reason = other
                    .as_ref()
                    .and_then(Expr::as_error)
                    .unwrap_or("it does not refer to a resource that tfhop can follow");
                run.draft.failed(rule, id, from, &format!("{} {wanted}.", cannot_convert(from, reason)));
                continue;
            }
        };
        fired = true;
        let is_same = value.same_as(&old);
        // Stored even then: the tag on the read keeps this pack's rules for references away from it.
        run.draft.get_mut(&place, id).into_iter().for_each(|item| item.set_value(&value));
        if is_same && from == to {
            continue;
        }
        run.adopt(data_sources);
        run.consume(&place, &relink.with, id);
        let holder = run.relocate((&place, id), (from, to), None, &Both::PreferNew);
        let renamed = if from == to {
            format!("`{}` now takes", to.join("."))
        } else {
            format!("`{}` is now `{}`, and takes", from.join("."), to.join("."))
        };
        if is_built {
            let what = format!("{renamed} a value that is derived from the old one, which was no reference. Check it.");
            let message = sentences([Some(what.as_str()), rule.note.as_deref(), rule.review.as_deref()]);
            run.draft.notes.push(Note::of(rule, FindingKind::Review, holder, to, message));
        } else {
            run.draft.edited(rule, holder, to, &format!("{renamed} the linked resource's `{}`.", relink.take));
        }
    }
    if run.concerns_reads(fired) {
        run.draft.trail.relinked(rule, relink, run.urgency);
    }
}

/// Each branch of a conditional may find its own way.
fn resolve(scope: &mut Scope, relink: &Relink, value: &Expr, is_built: &mut bool) -> Option<Expr> {
    if let Some(linked) = retarget(scope, value, &relink.take, Some(relink)).or_else(|| namesake(scope, relink, value))
    {
        return Some(linked);
    }
    if let Some((condition, then, otherwise)) = value.branches()
        && [then, otherwise]
            .iter()
            .any(|branch| !is_blank(branch) && retarget(scope, branch, &relink.take, Some(relink)).is_some())
    {
        return Some(
            condition.choose(&resolve(scope, relink, then, is_built)?, &resolve(scope, relink, otherwise, is_built)?),
        );
    }
    let template = relink.otherwise.as_ref()?;
    let built = unless_null(scope, value, &mut |scope, old| {
        scope.bind("old", old.clone());
        scope.evaluate(template)
    });
    *is_built |= !built.same_as(value);
    Some(built)
}

/// The one resource of the module that is given the same name, and agrees on the siblings that locate it.
fn namesake(scope: &mut Scope, relink: &Relink, value: &Expr) -> Option<Expr> {
    if value.any(&mut |part| part.as_name().is_some_and(|name| name == "count" || scope.at().find(name).is_some())) {
        return None;
    }
    let setting = scope.setting;
    let siblings: Vec<(&String, Expr)> =
        relink.with.iter().map(|name| (name, scope.evaluate(&Expr::name(name)))).collect();
    let declared = setting.world.declarations(setting.module);
    let mut candidates = Vec::new();
    for (type_name, attribute) in &relink.sources {
        let named = declared.with_argument(attribute, value).into_iter();
        candidates.extend(named.filter(|block| {
            setting.catalog.is_or_becomes(block.label(0), type_name) && !std::ptr::eq(*block, setting.original)
        }));
    }
    candidates.retain(|block| {
        siblings
            .iter()
            .all(|(name, ours)| block.body.value(name).is_none_or(|theirs| ours.is_null() || theirs.same_as(ours)))
    });
    candidates.dedup_by(|a, b| std::ptr::eq(*a, *b));
    let [block] = candidates.as_slice() else { return None };
    let is_single = block.body.value("count").or(block.body.value("for_each")).is_none();
    let same_provider =
        block.body.value("provider").map(Expr::text) == setting.original.body.value("provider").map(Expr::text);
    (is_single && same_provider)
        .then(|| Expr::path(&crate::rewrite::draft::address_of(block)).tagged_attribute(&relink.take, scope.rule.major))
}

/// `value` with `take` read from each resource in place of what it reads now. Without `relink`, any read will do.
pub fn retarget(scope: &Scope, value: &Expr, take: &str, relink: Option<&Relink>) -> Option<Expr> {
    Linker::new(scope, take, relink).retarget(value, scope.at(), 0)
}

fn is_blank(value: &Expr) -> bool {
    value.is_null() || matches!(value.bare().text(), "\"\"" | "[]" | "{}")
}

struct Linker<'l, 'a> {
    scope: &'l Scope<'l, 'a>,
    world: &'l World<'a>,
    take: &'l str,
    relink: Option<&'l Relink>,
}

impl<'l, 'a> Linker<'l, 'a> {
    fn new(scope: &'l Scope<'l, 'a>, take: &'l str, relink: Option<&'l Relink>) -> Self {
        Self { scope, world: scope.setting.world, take, relink }
    }

    /// The blocks that a value reads, if it always reads one attribute of them that passes `accepts`.
    fn owners(&self, value: &Expr, at: &At<'a>, accepts: &dyn Fn(&str, &str) -> bool) -> Option<Vec<usize>> {
        let mut origins = Origin::untyped(&self.world.origins(value, at));
        let mut owners = Vec::new();
        while let Some(origin) = origins.pop() {
            match origin {
                Origin::Each(elements) => origins.extend(Origin::untyped(&elements)),
                Origin::Object(object)
                    if object.parts.len() == 1 && accepts(object.owner.type_name(), object.names()[0]) =>
                {
                    owners.push(object.owner.key());
                }
                other if other.is_null() => {}
                _ => return None,
            }
        }
        (!owners.is_empty()).then_some(owners)
    }

    fn is_source(&self, type_name: &str, attribute: &str) -> bool {
        self.relink.is_none_or(|relink| {
            let catalog = self.scope.setting.catalog;
            relink.sources.iter().any(|(wanted, read)| read == attribute && catalog.is_or_becomes(type_name, wanted))
        })
    }

    fn is_taken(&self, value: &Expr, at: &At<'a>) -> bool {
        self.owners(value, at, &|_, attribute| attribute == self.take).is_some()
    }

    fn retarget(&self, value: &Expr, at: &At<'a>, depth: usize) -> Option<Expr> {
        let value = value.bare();
        if is_blank(value) {
            return Some(value.clone());
        }
        let count = value.children().len();
        let (parts, inner_at) = match (value.kind(), value.function_name()) {
            _ if depth > MAX_DEPTH => return None,
            _ if value.is_step() => return self.reference(value, at, depth + 1),
            (Kind::Conditional, _) => (vec![1, 2], at.clone()),
            (Kind::Array, _)
            | (
                _,
                Some(
                    "try" | "coalesce" | "coalescelist" | "concat" | "compact" | "flatten" | "one" | "tolist" | "toset"
                    | "values",
                ),
            ) => ((0..count).collect(), at.clone()),
            (Kind::Object, _) => ((1..count).step_by(2).collect(), at.clone()),
            (Kind::For(clause), _) => {
                (vec![if clause.makes_object { 2 } else { 1 }], at.within(clause, value.child(0)))
            }
            (_, Some("element")) => (vec![0], at.clone()),
            (_, Some("lookup")) => (vec![0, 2], at.clone()),
            (_, Some("join")) if count == 2 && value.child(0).text() == "\"\"" => (vec![1], at.clone()),
            _ => return None,
        };
        let mut result = value.clone();
        for index in parts.into_iter().filter(|index| *index < count) {
            result = result.with_child(index, self.retarget(value.child(index), &inner_at, depth + 1)?);
        }
        Some(result)
    }

    fn reference(&self, value: &Expr, at: &At<'a>, depth: usize) -> Option<Expr> {
        let (root, steps) = value.chain();
        let base = value.child(0);
        if value.selected_name().is_some() && !matches!(base.as_name(), Some("var" | "local")) {
            let sibling = base.tagged_attribute(self.take, self.scope.rule.major);
            let read = self.owners(value, at, &|type_name, attribute| self.is_source(type_name, attribute));
            if read.is_some() && read == self.owners(&sibling, at, &|_, attribute| attribute == self.take) {
                return Some(sibling);
            }
        }
        let name = steps[0].selected_name().filter(|_| root.as_name().is_some_and(|root| at.find(root).is_none()));
        let declared = self.world.declarations(at.module);
        let found = match (root.as_name(), name) {
            (Some("local"), Some(name)) => {
                let inlined = steps[1..]
                    .iter()
                    .fold(declared.local(name)?.bare().closed(), |base, step| step.step_on(&base).simplified());
                self.retarget(&inlined, &At::module(at.module), depth)
            }
            (Some("var"), Some(name)) if steps.len() == 1 => self.twin_variable(name, at, depth),
            (Some("module"), Some(_)) => self.twin_output(value, at, depth),
            _ => None,
        };
        let of_element =
            || Some(value.step_on(&self.retarget(base, at, depth)?)).filter(|_| value.attribute_name().is_none());
        found.or_else(of_element)
    }

    /// Another variable, to which every caller passes just what is wanted.
    fn twin_variable(&self, name: &str, at: &At<'a>, depth: usize) -> Option<Expr> {
        if self.world.is_open(at.module) {
            return None;
        }
        let passed = self.world.arguments(at.module, name).into_iter();
        let wanted: Vec<Expr> = passed
            .map(|argument| argument.and_then(|(value, at)| self.retarget(value, &at, depth)))
            .collect::<Option<_>>()?;
        let is_twin = |other: &&str| {
            let passed = self.world.arguments(at.module, other);
            passed
                .iter()
                .zip(&wanted)
                .all(|(given, wanted)| given.as_ref().is_some_and(|(value, _)| value.same_as(wanted)))
        };
        Some(
            Expr::name("var")
                .attribute(self.world.declarations(at.module).names("variable").into_iter().find(is_twin)?),
        )
    }

    /// Another output of the same module call that gives just what is wanted.
    fn twin_output(&self, value: &Expr, at: &At<'a>, depth: usize) -> Option<Expr> {
        let [Origin::Module { id, many: false }] = self.world.origins(value.child(0), at)[..] else { return None };
        let declared = self.world.declarations(id);
        let wanted =
            self.retarget(declared.argument("output", value.selected_name()?, "value")?, &At::module(id), depth)?;
        let is_twin =
            |other: &&str| declared.argument("output", other, "value").is_some_and(|value| value.same_as(&wanted));
        Some(value.child(0).attribute(declared.names("output").into_iter().find(is_twin)?))
    }
}
