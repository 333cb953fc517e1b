//! Turns a read of one attribute of a resource into a read of another, however the value gets there.

use semver::Version;

use super::context::{BlockContext, subject_of};
use crate::analysis::{Origin, Position, Resolver};
use crate::eval::Property;
use crate::hcl::{Expr, Kind};
use crate::project::BlockId;
use crate::rules::{Catalog, Operation, Relink, Rule, urgency};

const MAX_DEPTH: usize = 24;

pub fn is_blank(value: &Expr) -> bool {
    value.is_null() || matches!(value.bare().text(), "\"\"" | "[]" | "{}")
}

pub struct Linker<'l, 'a> {
    resolver: &'l Resolver<'a>,
    catalog: &'l Catalog<'a>,
    /// The version that the module starts from.
    from: &'l Version,
    /// The major version of the rule's pack. It tags the new reads, so that the pack's other rules leave them alone.
    major: u64,
    /// The attribute to read.
    take: &'l str,
    /// Says which reads may be replaced. Without it, any may.
    relink: Option<&'l Relink>,
}

impl<'l, 'a> Linker<'l, 'a> {
    pub fn new(context: BlockContext<'l, 'a>, rule: &Rule, take: &'l str, relink: Option<&'l Relink>) -> Self {
        Self {
            resolver: context.resolver.deployed(),
            catalog: context.catalog,
            from: &context.start.from,
            major: rule.major,
            take,
            relink,
        }
    }

    /// `value` with `take` read from each resource in place of what it reads now.
    pub fn relink(&self, value: &Expr, at: &Position<'a>) -> Option<Expr> {
        self.retarget(value, at, 0)
    }

    /// The blocks that a value reads, if it always reads one attribute of them that passes `accepts`.
    fn owners(&self, value: &Expr, at: &Position<'a>, accepts: &dyn Fn(&str, &str) -> bool) -> Option<Vec<BlockId>> {
        let mut origins = Origin::untyped(&self.resolver.origins(value, at));
        let mut owners = Vec::new();
        while let Some(origin) = origins.pop() {
            match origin {
                Origin::Each(elements) => origins.extend(Origin::untyped(&elements)),
                Origin::Object(object)
                    if object.parts.len() == 1 && accepts(object.owner.type_name(), object.names()[0]) =>
                {
                    owners.push(object.owner.id);
                }
                other if other.is_null() => {}
                _ => return None,
            }
        }
        (!owners.is_empty()).then_some(owners)
    }

    fn is_source(&self, type_name: &str, attribute: &str) -> bool {
        self.relink.is_none_or(|relink| {
            relink
                .sources
                .iter()
                .any(|(wanted, read)| read == attribute && self.catalog.is_or_becomes(type_name, wanted))
        })
    }

    /// Whether the value reads `take` already, and will still do so once references are rewritten.
    pub fn is_taken(&self, value: &Expr, at: &Position<'a>) -> bool {
        self.owners(value, at, &|_, attribute| attribute == self.take).is_some() && !self.is_converted(value, at)
    }

    /// Whether the value comes from a read of `take` that the upgrade rewrites, so that it keeps its old form.
    fn is_converted(&self, value: &Expr, at: &Position<'a>) -> bool {
        let converts = |rule: &&Rule| {
            matches!(&rule.operation, Operation::Convert(convert) if convert.read.is_some() && *convert.from == [self.take])
                && urgency(rule, self.from, &self.catalog.hop.to).is_some()
        };
        let origins = Origin::untyped(&self.resolver.origins(value, at));
        let elements = origins.iter().flat_map(|origin| match origin {
            Origin::Each(elements) => Origin::untyped(elements),
            other => vec![other.clone()],
        });
        let mut owners =
            elements.filter_map(|origin| if let Origin::Object(object) = origin { Some(object.owner) } else { None });
        owners.any(|owner| {
            let of_type = subject_of(&owner).and_then(|subject| self.catalog.type_rules(subject, owner.type_name()));
            of_type.is_some_and(|of_type| of_type.rules.iter().any(converts))
        })
    }

    fn retarget(&self, value: &Expr, at: &Position<'a>, depth: usize) -> Option<Expr> {
        let value = value.bare();
        if is_blank(value) {
            return Some(value.clone());
        }
        let count = value.children().len();
        let (parts, inner_at) = match (value.kind(), value.function_name()) {
            _ if depth > MAX_DEPTH => return None,
            _ if value.is_step() => return self.reference(value, at, depth + 1),
            (Kind::Conditional, _) => (vec![1, 2], at.clone()),
            _ if *value.kind() == Kind::Array || value.calls(Property::OnlyRearranges) => {
                ((0..count).collect(), at.clone())
            }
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

    fn reference(&self, value: &Expr, at: &Position<'a>, depth: usize) -> Option<Expr> {
        let (root, steps) = value.chain();
        let base = value.child(0);
        if value.selected_name().is_some() && !matches!(base.as_name(), Some("var" | "local")) {
            let sibling = base.tagged_attribute(self.take, self.major);
            let read = self.owners(value, at, &|type_name, attribute| self.is_source(type_name, attribute));
            if read.is_some() && read == self.owners(&sibling, at, &|_, attribute| attribute == self.take) {
                return Some(sibling);
            }
        }
        let name = steps[0].selected_name().filter(|_| root.as_name().is_some_and(|root| at.find(root).is_none()));
        let declared = self.resolver.declarations(at.module);
        let found = match (root.as_name(), name) {
            (Some("local"), Some(name)) => {
                let inlined = steps[1..]
                    .iter()
                    .fold(declared.local(name)?.bare().closed(), |base, step| step.step_on(&base).simplified());
                self.retarget(&inlined, &Position::module(at.module), depth)
            }
            (Some("var"), Some(name)) if steps.len() == 1 => self.twin_variable(name, at, depth),
            (Some("module"), Some(_)) => self.twin_output(value, at, depth),
            _ => None,
        };
        // A local is written out again, but a variable or an output is read where this rule cannot mark the read.
        let found = found.filter(|twin| root.as_name() == Some("local") || !self.is_converted(twin, at));
        let of_element =
            || Some(value.step_on(&self.retarget(base, at, depth)?)).filter(|_| value.attribute_name().is_none());
        found.or_else(of_element)
    }

    /// Another variable, to which every caller passes just what is wanted.
    fn twin_variable(&self, name: &str, at: &Position<'a>, depth: usize) -> Option<Expr> {
        if self.resolver.is_open(at.module) {
            return None;
        }
        let passed = self.resolver.arguments(at.module, name).into_iter();
        let wanted: Vec<Expr> = passed
            .map(|argument| argument.and_then(|(value, at)| self.retarget(value, &at, depth)))
            .collect::<Option<_>>()?;
        let is_twin = |other: &&str| {
            let passed = self.resolver.arguments(at.module, other);
            passed
                .iter()
                .zip(&wanted)
                .all(|(given, wanted)| given.as_ref().is_some_and(|(value, _)| value.same_as(wanted)))
        };
        Some(
            Expr::name("var")
                .attribute(self.resolver.declarations(at.module).names("variable").into_iter().find(is_twin)?),
        )
    }

    /// Another output of the same module call that gives just what is wanted.
    fn twin_output(&self, value: &Expr, at: &Position<'a>, depth: usize) -> Option<Expr> {
        let [Origin::Module { id, many: false }] = self.resolver.origins(value.child(0), at)[..] else { return None };
        let declared = self.resolver.declarations(id);
        let wanted =
            self.retarget(declared.argument("output", value.selected_name()?, "value")?, &Position::module(id), depth)?;
        let is_twin =
            |other: &&str| declared.argument("output", other, "value").is_some_and(|value| value.same_as(&wanted));
        Some(value.child(0).attribute(declared.names("output").into_iter().find(is_twin)?))
    }
}
