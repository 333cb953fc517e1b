//! References to a resource that was dissolved or folded into another, and so is no longer declared.

use super::reader::ReferenceRewriter;
use crate::analysis::{Origin, Position};
use crate::hcl::{self, Expr};
use crate::model::{BlockAddress, Kind};
use crate::rewrite::note::{Note, some_of};
use crate::rewrite::trail::{Heirs, Trail};

impl<'r, 'a> ReferenceRewriter<'r, 'a> {
    /// The resources that took a block's place, under their new addresses.
    fn heirs(&self, trail: &Trail, heirs: &Heirs) -> Vec<BlockAddress> {
        let host = heirs.host.map(|host| match self.trails.get(host.id).and_then(|trail| trail.address.as_ref()) {
            Some((_, address)) => address.clone(),
            None => BlockAddress::of(&host),
        });
        host.into_iter().chain(trail.added.iter().map(|(address, _)| address.clone())).collect()
    }

    /// Reports code that still names the resource.
    pub(super) fn report_forgotten(&mut self, trail: &Trail, old: &Expr) {
        let Some(heirs) = &trail.heirs else { return };
        let names = self.heirs(trail, heirs);
        let advice = match names.is_empty() {
            true => "Delete the reference.".to_owned(),
            false => format!("Name what has taken its place: {}.", some_of(&names)),
        };
        let message = format!("This names `{old}`, which is no longer a resource. {advice}");
        self.notes.push(Note::of(heirs.rule, Kind::Manual, self.item, &[], message));
    }

    /// A `depends_on` list in which each such resource gives way to those that took its place. `None` if it names none.
    pub(super) fn with_heirs(&mut self, list: &Expr, at: &Position<'a>) -> Option<Expr> {
        let mut new = list.clone();
        for (index, entry) in list.children().enumerate().rev().filter(|_| *list.kind() == hcl::Kind::Array) {
            // Old code quotes the references.
            let entry = entry.as_string().and_then(|text| Expr::parse(&text).ok()).unwrap_or_else(|| entry.clone());
            let origins = self.resolver.origins(&entry, at);
            let ([Origin::Object(object)], true) = (&origins[..], at.names_a_block(entry.root())) else { continue };
            let Some(trail) = self.trails.get(object.owner.id) else { continue };
            let Some(heirs) = &trail.heirs else { continue };
            let is_new = |address: &&BlockAddress| new.children().all(|other| other.text() != address.as_str());
            let kept = (!heirs.is_forgotten).then(|| new.child(index).clone());
            let entries = self.heirs(trail, heirs);
            let entries =
                Vec::from_iter(kept.into_iter().chain(entries.iter().filter(is_new).map(|it| it.reference())));
            new = new.spliced(index, &entries);
            let message = format!("This now waits for what `{}` has become.", BlockAddress::of(&object.owner));
            self.notes.push(Note::of(heirs.rule, Kind::Rewritten, self.item, &[], message));
        }
        (!new.is(list)).then_some(new)
    }
}
