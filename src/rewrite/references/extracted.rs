//! Sends a read of something that became a resource of its own to that resource.

use super::path::{ReadStep, Usage, matching};
use super::reader::{ReferenceRewriter, Traversal};
use crate::analysis::{Binding, Origin, Position};
use crate::hcl::{self, Expr};
use crate::model::{BlockAddress, Keys, Kind};
use crate::rewrite::nested::{self, unused_name};
use crate::rewrite::note::Note;
use crate::rewrite::trail::{Effect, Trail};
use crate::rules::{Operation, Rule};

impl<'r, 'a> ReferenceRewriter<'r, 'a> {
    /// Rewrites a read of something that became a resource of its own, from inside a loop over the parent's instances.
    /// The loop's key finds the new resource's instance.
    pub(super) fn extracted_by_key(
        &mut self,
        root: &Expr,
        steps: &[Expr],
        at: &Position<'a>,
        usage: Usage,
    ) -> Option<Expr> {
        let (collection, key, steps) = match at.find(root.as_name()?)?.0 {
            Binding::Element(collection, Some(key)) => (collection, Expr::name(key), steps),
            Binding::Iterator(collection) if steps.first()?.selected_name() == Some("value") => {
                (collection, root.attribute("key"), &steps[1..])
            }
            _ => return None,
        };
        let origins = self.resolver.origins(collection, at);
        let [Origin::Object(object)] = &origins[..] else { return None };
        let trail = self
            .trails
            .get(object.owner.id)
            .filter(|_| object.many && collection.bare().text() == BlockAddress::of(&object.owner).as_str())?;
        let start = Traversal { expr: collection.clone(), origins, is_rebuilt: true, is_edited: false, trail: None };
        self.extracted(trail, &start, &[&[collection.index(&key)], steps].concat(), usage)
    }

    /// Rewrites a direct read of something that became a resource of its own.
    pub(super) fn extracted(
        &mut self,
        trail: &'r Trail<'a>,
        from: &Traversal<'r, 'a>,
        steps: &[Expr],
        usage: Usage,
    ) -> Option<Expr> {
        let instance = steps.first().filter(|step| {
            matches!(&from.origins[..], [Origin::Object(o)] if o.many) && step.attribute_name().is_none()
        });
        let path: Vec<ReadStep> = steps[usize::from(instance.is_some())..].iter().map(ReadStep::written).collect();
        let entry = trail.entries.iter().find(|entry| {
            !matches!(entry.effect, Effect::Flagged(_) | Effect::Optional) && matching(entry, &path).is_some()
        })?;
        let Effect::Extracted { added, keys, is_conditional, .. } = entry.effect else { return None };
        let (address, added) = trail.added.get(added)?;
        if is_conditional && matches!(steps[0].kind(), hcl::Kind::Splat { .. }) {
            return self.extracted_from_each(trail, from, steps, instance.is_some());
        }
        let expr = match keys {
            Keys::Zero => address.reference().index(&Expr::number(0)),
            _ => address.reference(),
        };
        let message = format!("`{}` of `{}` is now read from `{address}`.", entry.name, from.expr);
        let had = self.notes.len();
        let start =
            Traversal { expr, origins: from.origins.clone(), is_rebuilt: true, is_edited: true, trail: Some(added) };
        let read = self.follow(start, steps, Usage { is_caught: false, ..usage }).expr;
        if self.notes[had..].iter().any(|note| note.finding.kind == Kind::Manual) {
            self.notes.truncate(had);
            return None;
        }
        // The provider may have filled in a setting that the code left out. What it only derives from one was null.
        let is_setting = |rule: &Rule| matches!(&rule.operation, Operation::Extract(extract) if extract.names.iter().any(|name| name == entry.name));
        let may_be_missing = is_conditional && !usage.is_path;
        self.notes.extend(entry.rule.map(|rule| match may_be_missing && is_setting(rule) {
            true => {
                let doubt =
                    "Where it is not set, there is nothing to read, although the provider may have given a default.";
                Note::of(rule, Kind::Review, self.item, &[], format!("{message} {doubt}"))
            }
            false => Note::of(rule, Kind::Rewritten, self.item, &[], message),
        }));
        let is_block = |origin: &Origin| matches!(origin, Origin::Object(o) if nested::named(&o.owner.body, entry.name).any(|item| item.value().is_none()));
        let is_list = path.len() == 1 && from.origins.iter().any(is_block);
        let absent = if is_list { Expr::array::<Expr>([]) } else { Expr::null() };
        Some(if may_be_missing && !usage.is_caught { Expr::call("try", [read, absent]) } else { read })
    }

    /// The same for `steps` that start with a splat, where only some instances have the new resource. The result has
    /// one element for each instance, so that positions stay.
    fn extracted_from_each(
        &mut self,
        trail: &'r Trail<'a>,
        from: &Traversal<'r, 'a>,
        steps: &[Expr],
        is_counted: bool,
    ) -> Option<Expr> {
        let (inside, after) = steps[1..].split_at(steps[0].splat_reach(&Vec::from_iter(&steps[1..])));
        let name = unused_name("index", &[&steps[steps.len() - 1]]);
        let instance = Vec::from_iter(is_counted.then(|| from.expr.index(&Expr::name(&name))));
        let element = self.extracted(trail, from, &[&instance, inside].concat(), Usage::default())?;
        let instances = if is_counted { from.expr.clone() } else { from.expr.splat() };
        let indexes = Expr::call("range", [Expr::call("length", [instances])]);
        let list = Expr::for_each((None, &name), &indexes, None, &element, None);
        Some(after.iter().fold(list, |base, step| step.step_on(&base)))
    }
}
