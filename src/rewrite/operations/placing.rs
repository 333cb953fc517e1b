//! Moves an attribute or block to another path: out of the blocks that it leaves, and into those that it enters.

use super::RuleRun;
use super::nulls::or_else;
use crate::hcl::{Body, Expr, Item, ItemId};
use crate::rewrite::nested::{self, Place};
use crate::rewrite::placement::append;
use crate::rules::Both;

/// How many blocks `from` and `to` are both inside.
pub fn shared_depth(from: &[String], to: &[String]) -> usize {
    from[..from.len() - 1].iter().zip(&to[..to.len() - 1]).take_while(|(a, b)| a == b).count()
}

impl RuleRun<'_, '_, '_> {
    /// Moves the item `id` at `place` from the path `from` to `to`. With `copy`, that is moved and the item stays.
    /// Returns the id of what now holds the value.
    pub(super) fn relocate(
        &mut self,
        (place, id): (&[ItemId], ItemId),
        (from, to): (&[String], &[String]),
        copy: Option<Item>,
        both: &Both,
    ) -> ItemId {
        let depth = shared_depth(from, to);
        let name = &to[to.len() - 1];
        let stays = depth == place.len() && depth + 1 == to.len();
        let is_taken = |body: &Body| body.get(name).is_some_and(|other| other.id != id);
        if stays && copy.is_none() && !is_taken(self.draft.body(place)) {
            self.draft.get_mut(place, id).into_iter().for_each(|item| nested::rename(item, name));
            return id;
        }

        // The new item goes where the old one, or the outermost block that it leaves, stands.
        let (anchor, left) = place.split_at(depth);
        let mut index = self.draft.body(anchor).items.iter().position(|item| item.id == *left.first().unwrap_or(&id));
        let Some(mut item) = copy.or_else(|| self.draft.get_mut(place, id).map(Item::take)) else { return id };
        for parent in nested::along(&self.draft.block().body, place)[depth..].iter().rev() {
            if let Some(each) = nested::dynamic(parent) {
                nested::hoist(&mut item, &each);
            }
        }
        nested::rename(&mut item, name);
        if let Some(index) = &mut index {
            let following = &self.draft.body(anchor).items[*index + 1..];
            *index += 1 + following.iter().take_while(|item| item.is_fresh() && !left.is_empty()).count();
        }
        self.insert(anchor.to_vec(), &to[depth..to.len() - 1], item, index, both)
    }

    /// Puts `item` into the blocks `parents` below `place`, making those that are missing.
    pub(super) fn insert(
        &mut self,
        place: Place,
        parents: &[String],
        item: Item,
        index: Option<usize>,
        both: &Both,
    ) -> ItemId {
        let Some((first, rest)) = parents.split_first() else { return self.merge(&place, item, index, both) };
        let scope = self.scope(&place);
        let needed = item.value().map_or_else(|| nested::presence(&item), |value| scope.is_set(value));
        let blocks = self.open_blocks(&place, first, &self.context.not_sensitive(&needed));
        let mut id = item.id;
        for (count, block) in blocks.into_iter().enumerate().rev() {
            let item = if count == 0 { item.clone() } else { item.duplicate() };
            id = self.insert([&place[..], &[block]].concat(), rest, item, None, both);
        }
        id
    }

    /// The blocks called `name` at `place`, with one added so that some block exists wherever `needed` holds.
    pub(super) fn open_blocks(&mut self, place: &[ItemId], name: &str, needed: &Expr) -> Vec<ItemId> {
        let existing: Vec<&Item> =
            nested::named(self.draft.body(place), name).filter(|item| item.as_block().is_some()).collect();
        let mut ids: Vec<ItemId> = existing.iter().map(|item| item.id).collect();
        let made = self.draft.created.iter().position(|(id, ..)| ids.contains(id));

        let missing = existing
            .iter()
            .map(|item| nested::presence(item))
            .fold(Expr::bool(true), |none, one| none.and(&one.negated()));
        if made.is_none() && missing.as_bool() == Some(false) {
            return ids;
        }
        let made = made.unwrap_or_else(|| {
            let block = Item::block(name, &[], Vec::new());
            self.draft.created.push((block.id, missing, Expr::bool(false)));
            let body = self.draft.body_mut(place);
            let beside = body.items.iter().rposition(|item| ids.contains(&item.id));
            ids.push(block.id);
            match beside {
                Some(index) => body.items.insert(index + 1, block),
                None => append(body, block),
            }
            self.draft.created.len() - 1
        });
        let (id, allowed, wanted) = &mut self.draft.created[made];
        *wanted = wanted.or(needed);
        let (id, condition) = (*id, allowed.and(wanted));
        if let Some(block) = self.draft.get_mut(place, id) {
            nested::settle(block, &Expr::number(0), &Expr::number(1));
            nested::narrow(block, &condition);
        }
        ids
    }

    /// Adds the item, or joins it with the attribute that is there already.
    fn merge(&mut self, place: &[ItemId], mut item: Item, index: Option<usize>, both: &Both) -> ItemId {
        let existing = self.draft.body(place).get(item.name()).zip(item.value());
        let Some((id, new, old)) =
            existing.and_then(|(there, old)| Some((there.id, there.value()?.clone(), old.clone())))
        else {
            let (id, body) = (item.id, self.draft.body_mut(place));
            // An argument goes with the others, and not among the blocks.
            let is_among_blocks = |index: &usize| body.items[..*index].iter().any(|item| item.as_block().is_some());
            match index.filter(|index| item.value().is_none() || !is_among_blocks(index)) {
                Some(index) => body.items.insert(index, item),
                None => append(body, item),
            }
            return id;
        };
        let mut scope = self.scope(place);
        let value = match both {
            _ if new.same_as(&old) => new,
            Both::PreferNew => or_else(&scope, &new, &old, true),
            Both::PreferOld => or_else(&scope, &old, &new, true),
            Both::Combine(template) => {
                let (has_old, has_new) = (scope.is_set(&old), scope.is_set(&new));
                scope.bind("old", old.bare().clone());
                scope.bind("new", new.bare().clone());
                has_old.choose(&has_new.choose(&scope.evaluate(template), &old), &new)
            }
        };
        item.set_value(&value);
        if let Some(there) = self.draft.get_mut(place, id) {
            there.add_comments(&[item.comments_above(), item.comments_beside()].concat());
            there.set_value(&value);
        }
        id
    }

    /// Deletes the siblings that a conversion consumed.
    pub(super) fn consume(&mut self, place: &[ItemId], names: &[String], except: ItemId) {
        let is_consumed = |item: &Item| item.id != except && names.iter().any(|name| name == nested::name(item));
        if self.draft.body(place).items.iter().any(is_consumed) {
            self.draft.body_mut(place).items.iter_mut().filter(|item| is_consumed(item)).for_each(Item::discard);
        }
    }
}
