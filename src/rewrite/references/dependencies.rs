//! `depends_on` and `replace_triggered_by`, which name whole resources and so also meant what was extracted from them.

use super::path::Usage;
use super::reader::ReferenceRewriter;
use crate::analysis::Position;
use crate::hcl::{self, Expr};
use crate::model::{BlockAddress, Kind};
use crate::rewrite::note::Note;
use crate::rewrite::trail::Effect;
use crate::rules::Rule;

impl<'r, 'a> ReferenceRewriter<'r, 'a> {
    /// What waited for a resource now waits for the resources that were extracted from it too. They depend on nothing
    /// that it did not depend on, so this makes no cycle.
    pub(super) fn dependencies(&mut self, list: &Expr, at: &Position<'a>) -> Option<Expr> {
        let extracted = self.extracted_from(list, at);
        let (heirs, list) = self.with_heirs(list, at).map_or((None, list.clone()), |new| (Some(new.clone()), new));
        let list = &list;
        let rewritten = self.expression(list, at, Usage { is_path: true, ..Usage::default() }).or(heirs);
        let Some(last) = list.children().len().checked_sub(1).filter(|_| !extracted.is_empty()) else {
            return rewritten;
        };
        let list = rewritten.as_ref().unwrap_or(list);
        let mut entries = vec![list.child(last).clone()];
        for (rule, address) in extracted {
            let message = format!("This now waits for `{address}` too, which was a part of what it waited for.");
            self.notes.push(Note::of(rule, Kind::Rewritten, self.item, &[], message));
            entries.push(address.reference());
        }
        Some(list.spliced(last, &entries))
    }

    /// Naming the new resources here could replace this one when they are imported, or fail where they have no instance.
    pub(super) fn triggers(&mut self, list: &Expr, at: &Position<'a>) -> Option<Expr> {
        for (rule, address) in self.extracted_from(list, at) {
            let message = format!(
                "A change to what is now `{address}` no longer replaces this resource. If it should, add that here after the upgrade is applied."
            );
            self.notes.push(Note::of(rule, Kind::Review, self.item, &[], message));
        }
        self.expression(list, at, Usage { is_path: true, ..Usage::default() })
    }

    /// The resources that were extracted from those that the list names as a whole.
    fn extracted_from(&self, list: &Expr, at: &Position<'a>) -> Vec<(&'a Rule, &'r BlockAddress)> {
        let mut found: Vec<(&Rule, &BlockAddress)> = Vec::new();
        for entry in list.children().filter(|_| *list.kind() == hcl::Kind::Array) {
            // Old code quotes the references.
            let entry = entry.as_string().and_then(|text| Expr::parse(&text).ok()).unwrap_or_else(|| entry.clone());
            let mut objects = self.objects_within(self.resolver.origins(&entry, at));
            objects.retain(|object| object.owner.id.module == self.module && object.parts.is_empty());
            let trails = objects.iter().filter_map(|object| self.trails.get(object.owner.id));
            for (trail, entry) in trails.flat_map(|trail| trail.entries.iter().map(move |entry| (trail, entry))) {
                if let (Effect::Extracted { added, .. }, Some(rule)) = (entry.effect, entry.rule)
                    && let Some((address, _)) = trail.added.get(added)
                    && !found.iter().any(|(_, known)| *known == address)
                {
                    found.push((rule, address));
                }
            }
        }
        found
    }
}
