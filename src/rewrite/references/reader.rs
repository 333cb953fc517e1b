//! Rewrites the references in one expression.

use super::elements;
use super::path::{ReadStep, Remark, TrailWalk, Usage};
use super::trails::Trails;
use super::wording::note;
use crate::analysis::{Object, Origin, Position, Resolver, Selector};
use crate::eval::Property;
use crate::hcl::{self, Expr, ItemId};
use crate::model::{BlockAddress, Kind};
use crate::project::{ModuleId, Ownership};
use crate::rewrite::nested::unused_name;
use crate::rewrite::note::Note;
use crate::rewrite::trail::{Entry, Trail};

pub struct ReferenceRewriter<'r, 'a> {
    /// The deployed view, in which a value is followed from module to module.
    pub(super) resolver: &'r Resolver<'a>,
    any_input: &'r Resolver<'a>,
    /// The block at hand is Terraform's own, and takes each argument in the type that it is given.
    pub(super) keeps_types: bool,
    pub(super) trails: &'r Trails<'a>,
    pub(super) module: ModuleId,
    /// The attribute being read.
    pub(super) item: ItemId,
    pub notes: Vec<Note>,
}

/// A traversal as far as it has been rewritten.
pub(super) struct Traversal<'r, 'a> {
    pub expr: Expr,
    pub origins: Vec<Origin<'a>>,
    /// `expr` is no longer a part of the original.
    pub is_rebuilt: bool,
    pub is_edited: bool,
    /// The trail to use in place of the one that the origins lead to, as for an extracted resource.
    pub trail: Option<&'r Trail<'a>>,
}

impl<'r, 'a> ReferenceRewriter<'r, 'a> {
    pub fn new(resolver: &'r Resolver<'a>, trails: &'r Trails<'a>, module: ModuleId) -> Self {
        let (any_input, resolver) = (resolver, resolver.deployed());
        Self { resolver, any_input, keeps_types: false, trails, module, item: ItemId::at(0), notes: Vec::new() }
    }

    /// A read that fails for another caller's input shows in that caller's plan. One with a fallback does not, so it
    /// has to hold for every input.
    fn view(&self, usage: Usage) -> &'r Resolver<'a> {
        if usage.is_caught { self.any_input } else { self.resolver }
    }

    /// `None` if nothing changes.
    pub(super) fn expression(&mut self, expr: &Expr, at: &Position<'a>, usage: Usage) -> Option<Expr> {
        let new = self.parts(expr, at, usage)?;
        // If a reference became a constant or a written-out list, the comparisons around it can be folded.
        let is_settled = |(old, new): (&Expr, &Expr)| {
            !old.is(new)
                && !old.has_elements()
                && (new.is_literal()
                    || new.has_elements()
                    || (*new.kind() == hcl::Kind::Not && *expr.kind() == hcl::Kind::Not))
        };
        let settles = new.kind() == expr.kind() && expr.children().zip(new.children()).any(is_settled);
        Some(Some(new.simplified()).filter(|simpler| settles && simpler.as_error().is_none()).unwrap_or(new))
    }

    fn parts(&mut self, expr: &Expr, at: &Position<'a>, usage: Usage) -> Option<Expr> {
        let inner = Usage { is_caught: usage.is_caught, ..Usage::default() };
        match expr.kind() {
            _ if expr.is_step() => {
                if *expr.kind() == hcl::Kind::Index {
                    self.check_key(expr.child(0), expr.child(1), at);
                }
                self.traversal(expr, at, usage)
            }
            hcl::Kind::For(clause) => {
                self.check_attributes(expr.child(0), at, "a `for` loop");
                let within = at.within(clause, expr.child(0));
                let ignores_order = clause.key.is_none() && (clause.makes_object || usage.ignores_order);
                expr.map_children(|index, child| match index {
                    0 => self.expression(child, at, Usage { ignores_order, ..inner }),
                    _ => self.expression(child, &within, inner),
                })
            }
            hcl::Kind::Call { .. } => {
                let name = expr.function_name().unwrap_or_default();
                self.check_function(expr, at);
                if let Some(read) = self.lookup(expr, at, usage) {
                    return read;
                }
                let usage = match name {
                    "try" | "can" => Usage { is_caught: true, ..inner },
                    "sensitive" | "nonsensitive" => usage,
                    _ => Usage { ignores_order: expr.calls(Property::IgnoresOrder), ..inner },
                };
                expr.map_children(|_, child| self.expression(child, at, usage))
            }
            hcl::Kind::Array if usage.is_path => expr.map_children(|_, child| self.expression(child, at, usage)),
            _ if !expr.bare().is(expr) => expr.map_children(|_, child| self.expression(child, at, usage)),
            hcl::Kind::Template { .. } => {
                expr.map_children(|_, child| self.expression(child, at, inner)).map(Expr::without_inner_strings)
            }
            _ => expr.map_children(|_, child| self.expression(child, at, inner)),
        }
    }

    /// Rewrites `lookup(resource, "name", default)`. The outer `None` means that the call is something else, and the
    /// inner one that it stays.
    fn lookup(&mut self, call: &Expr, at: &Position<'a>, usage: Usage) -> Option<Option<Expr>> {
        let arguments = call.arguments_of("lookup")?;
        let name = arguments.get(1)?.as_str().filter(|name| self.trails.names.contains(&**name))?;
        let usage = Usage { is_caught: usage.is_caught || arguments.len() > 2, ..usage };
        let origins = self.view(usage).origins(arguments[0], at);
        let may_be_missing = origins.iter().any(|origin| !matches!(origin, Origin::Object(_)));
        origins.iter().find(|origin| matches!(origin, Origin::Object(object) if !object.many))?;
        let others = call.map_children(|_, child| self.expression(child, at, Usage::default()));
        let rewritten = others.as_ref().unwrap_or(call);
        let start =
            Traversal { expr: rewritten.child(0).closed(), origins, is_rebuilt: true, is_edited: false, trail: None };
        let end = self.follow(start, &[Expr::name("x").attribute(&name)], usage);
        Some(match end.expr.attribute_name().filter(|_| end.expr.child(0).same_as(rewritten.child(0))) {
            _ if !end.is_edited => others.clone(),
            Some(new) => Some(rewritten.with_child(1, Expr::string(new))),
            None if arguments.len() > 2
                && (may_be_missing || end.expr.chain().1.len() > arguments[0].chain().1.len() + 1) =>
            {
                let forms = end.expr.arguments_of("try").filter(|forms| !forms.iter().any(|form| form.is_null()));
                Some(Expr::call(
                    "try",
                    forms.unwrap_or(vec![&end.expr]).into_iter().chain([rewritten.child(2)]).cloned(),
                ))
            }
            None => Some(end.expr),
        })
    }

    fn traversal(&mut self, expr: &Expr, at: &Position<'a>, usage: Usage) -> Option<Expr> {
        if !self.may_concern(expr) {
            let keys_only = Usage { is_caught: usage.is_caught, ..Usage::default() };
            return expr.map_children(|_, child| self.expression(child, at, keys_only));
        }
        let (root, written) = expr.chain();
        for step in written.iter().filter(|step| *step.kind() == hcl::Kind::Index && !step.is(expr)) {
            self.check_key(step.child(0), step.child(1), at);
        }
        let (origins, taken) = self.view(usage).start(root, &written, at);

        let inner = Usage { is_caught: usage.is_caught, ..Usage::default() };
        let new_root = self.expression(root, at, inner);
        let mut is_edited = new_root.is_some();
        let rekeyed = |step: &&Expr| {
            let new = step.map_children(|index, key| if index == 1 { self.expression(key, at, inner) } else { None });
            is_edited |= new.is_some();
            new.unwrap_or_else(|| (*step).clone())
        };
        let steps: Vec<Expr> = written.iter().map(rekeyed).collect();
        let start =
            taken.checked_sub(1).map_or_else(|| new_root.unwrap_or_else(|| root.clone()), |last| steps[last].clone());
        let mut so_far = Traversal { expr: start, origins, is_rebuilt: is_edited, is_edited, trail: None };

        if let Some(read) = self.extracted_by_key(root, &steps, at, usage) {
            return Some(read);
        }
        let direct = if let (true, [Origin::Object(object)]) = (at.names_a_block(root), &so_far.origins[..]) {
            self.trails.get(object.owner.id)
        } else {
            None
        };
        if let Some(trail) = direct {
            if let Some(read) = self.extracted(trail, &so_far, &steps[taken..], usage) {
                return Some(read);
            }
            if let Some((rule, address)) = &trail.address {
                let message = format!("The reference to `{}` now names `{address}`.", so_far.expr);
                self.notes.push(Note::of(rule, Kind::Rewritten, self.item, &[], message));
                (so_far.expr, so_far.is_rebuilt, so_far.is_edited) = (address.reference(), true, true);
            }
        }
        let (old, had) = (so_far.expr.clone(), self.notes.len());
        let end = self.follow(so_far, &steps[taken..], usage);
        let is_reported = self.notes[had..].iter().any(|note| note.finding.kind == Kind::Manual);
        if let Some(trail) = direct.filter(|trail| trail.is_forgotten() && !is_reported)
            && end.expr.any(&mut |node| node.same_as(&old))
        {
            self.report_forgotten(trail, &old);
        }
        end.is_edited.then_some(end.expr)
    }

    fn may_concern(&self, mut expr: &Expr) -> bool {
        while expr.is_step() {
            if expr.selected_name().is_some_and(|name| self.trails.names.contains(name)) {
                return true;
            }
            expr = expr.child(0);
        }
        expr.as_name().is_some_and(|name| self.trails.names.contains(name))
    }

    pub(super) fn follow(
        &mut self,
        mut so_far: Traversal<'r, 'a>,
        mut steps: &[Expr],
        usage: Usage,
    ) -> Traversal<'r, 'a> {
        while let [step, rest @ ..] = steps {
            let is_splat = |step: &Expr| matches!(step.kind(), hcl::Kind::Splat { .. });
            let on_object =
                so_far.origins.iter().any(|origin| matches!(origin, Origin::Object(object) if !object.many));
            let (length, read) = match step.selected_name() {
                None if is_splat(step) => {
                    let length = 1 + step.splat_reach(&rest.iter().collect::<Vec<_>>());
                    (length, self.splat(&so_far, &steps[..length], Usage { ignores_order: false, ..usage }))
                }
                Some(_) if on_object => {
                    let length = steps.iter().position(is_splat).unwrap_or(steps.len());
                    (
                        length,
                        self.attribute(&so_far, &steps[..length], Usage { is_spread: length < steps.len(), ..usage }),
                    )
                }
                _ => (1, None),
            };
            let taken;
            (taken, steps) = steps.split_at(length);
            so_far.is_edited |= read.is_some();
            so_far.expr = match read {
                Some(read)
                    if steps.is_empty()
                        || matches!(read.chain().1.as_slice(), [.., last] if last.kind() == taken[length - 1].kind())
                            && !read.text().contains("[*]") =>
                {
                    read
                }
                Some(read) => read.closed(),
                None if so_far.is_rebuilt => taken.iter().fold(so_far.expr, |base, step| step.step_on(&base)),
                None => taken[length - 1].clone(),
            };
            so_far.is_rebuilt |= so_far.is_edited;
            if !steps.is_empty() {
                so_far.origins = self.resolver.follow(so_far.origins, &taken.iter().collect::<Vec<_>>());
            }
        }
        so_far
    }

    /// `steps` are a splat and what it applies to each element.
    fn splat(&mut self, so_far: &Traversal<'r, 'a>, steps: &[Expr], usage: Usage) -> Option<Expr> {
        let name = unused_name("item", &[&so_far.expr, &steps[steps.len() - 1]]);
        let origins = self.resolver.splat(&so_far.origins);
        let start =
            Traversal { expr: Expr::name(&name), origins, is_rebuilt: true, is_edited: false, trail: so_far.trail };
        let each = Some(self.follow(start, &steps[1..], usage)).filter(|each| each.is_edited)?.expr;
        let (root, inner) = each.chain();
        if root.as_name() == Some(&name) {
            // The old splat form stops at a bracket.
            let has_brackets =
                inner.iter().any(|step| matches!(step.kind(), hcl::Kind::Index | hcl::Kind::Splat { .. }));
            let start = if has_brackets { so_far.expr.splat() } else { steps[0].step_on(&so_far.expr) };
            return Some(inner.iter().fold(start, |base, step| step.step_on(&base)));
        }
        let is_list = so_far
            .origins
            .iter()
            .all(|origin| matches!(origin, Origin::Each(_)) || matches!(origin, Origin::Object(o) if o.many));
        let list = if is_list { so_far.expr.clone() } else { so_far.expr.splat() };
        Some(Expr::for_each((None, &name), &list, None, &each, None))
    }

    /// `steps` start with an attribute of a resource, or of one of its blocks.
    fn attribute(&mut self, so_far: &Traversal<'r, 'a>, steps: &[Expr], usage: Usage) -> Option<Expr> {
        let unchanged = steps.iter().fold(so_far.expr.clone(), |base, step| step.step_on(&base));
        let mut results: Vec<Expr> = Vec::new();
        let (mut stays, had) = (false, self.notes.len());
        for origin in &so_far.origins {
            let read = match origin {
                Origin::Object(object) if !object.many => self.on_object(object, so_far, steps, usage),
                other if self.resolver.select(std::slice::from_ref(other), Selector::of(&steps[0])).is_empty() => {
                    continue;
                }
                _ => None,
            };
            match read.filter(|read| !read.same_as(&unchanged)) {
                Some(read) if !results.iter().any(|known| known.same_as(&read)) => results.push(read),
                Some(_) => {}
                None => stays = true,
            }
        }
        if results.len() + usize::from(stays) < 2 || usage.is_path {
            return results.pop();
        }
        let is_repeat = |origin: &Origin| matches!(origin, Origin::Object(o) if self.trails.get(o.owner.id).is_some_and(|trail| trail.is_repeat));
        if usage.is_caught && so_far.origins.iter().any(is_repeat) {
            // This is one of the forms in a `try` that an earlier run wrote.
            self.notes.truncate(had);
            return None;
        }
        let message = format!(
            "`{}` is read from values of different kinds, not all of which changed alike, so each form is tried in turn. Check that the first to work is the right one.",
            steps[0].selected_name().unwrap_or_default()
        );
        self.notes.push(Note::new("tfhop/mixed-reference", Kind::Review, self.item, message));
        results.extend(stays.then_some(unchanged));
        Some(Expr::call("try", results))
    }

    fn on_object(
        &mut self,
        object: &Object<'a>,
        so_far: &Traversal<'r, 'a>,
        steps: &[Expr],
        usage: Usage,
    ) -> Option<Expr> {
        let trail = so_far.trail.or_else(|| self.trails.get(object.owner.id))?;
        // The expression that read the first part may have been sent to a new resource, whose trail then goes on.
        let extracted =
            object.names().first().and_then(|name| trail.extracted_to(name)).filter(|_| so_far.trail.is_none());
        let trail = extracted.unwrap_or(trail);
        let path =
            object.names().into_iter().map(ReadStep::behind).chain(steps.iter().map(ReadStep::written)).collect();
        let is_here = object.owner.id.module == self.module;
        let mut other = ReferenceRewriter::new(self.any_input, self.trails, self.module);
        let mut import = |value: &Expr| {
            let is_portable = value.is_literal()
                || (is_here && value.as_error().is_none() && !value.mentions("each") && !value.mentions("count"));
            is_portable.then(|| {
                other
                    .expression(value, &Position::module(other.module), Usage::default())
                    .unwrap_or_else(|| value.clone())
            })
        };
        // An extracted resource has no code of its own to look at.
        let is_alone = so_far.trail.is_none() && so_far.origins.len() == 1 && !object.stands_for_many;
        let identify = |entry: &Entry, indexes: &[usize], item: &Expr| {
            let body = self.resolver.body_with(object.owner, entry.path().next().filter(|_| is_alone)?);
            elements::identify(body, entry, &trail.entries, indexes, item)
        };
        let mut walk = TrailWalk {
            entries: &trail.entries,
            base: &so_far.expr,
            identify: &identify,
            import: &mut import,
            remarks: Vec::new(),
        };
        let mut read = walk.read(path, 0, usage);
        let mut remarks = walk.remarks;
        if extracted.is_some() && !object.is_direct {
            (read, remarks) =
                (None, Vec::from_iter(remarks.first().map(|(index, _)| (*index, Remark::Lost(Kind::Review)))));
        }
        if read.is_none() {
            remarks.retain(|(_, remark)| !matches!(remark, Remark::Rewritten | Remark::Reordered));
        }
        // A flag's advice says more than the check for unhandled changes does about the same attribute.
        if let [(flag, Remark::Flagged(_)), (_, Remark::Gone(kind))] = remarks[..] {
            remarks = vec![(flag, Remark::Gone(kind))];
        }
        let owner = BlockAddress::of(object.owner.block);
        let is_read_only = self.resolver.project.modules[self.module].ownership != Ownership::Local;
        for (entry, remark) in remarks.into_iter().map(|(index, remark)| (&trail.entries[index], remark)) {
            let mut note = note(entry, remark, &owner, self.item, usage);
            // Without its edit, such a read goes on working, but may give another value.
            if is_read_only && note.finding.kind == Kind::Rewritten && (usage.is_caught || entry.is_in_place()) {
                note.finding.kind = Kind::Review;
            }
            self.notes.push(note);
        }
        read
    }
}
