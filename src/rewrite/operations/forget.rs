//! What `dissolve` and `fold` share: taking a resource out of the code, while its object stays.

use super::RuleRun;
use super::retype::wanted;
use crate::analysis::Decision;
use crate::hcl::{Body, Expr, Item, missing_comments};
use crate::model::{BlockAddress, WantedAction};
use crate::rewrite::draft::Step;

/// The arguments and blocks of a resource that are Terraform's, or that say nothing about the object.
pub const META: [&str; 6] = ["count", "for_each", "provider", "depends_on", "lifecycle", "timeouts"];

/// The entries of a block's `ignore_changes`, each as the names on its path. That of `all` is empty.
pub(super) fn ignored_paths(body: &Body) -> Vec<Vec<String>> {
    let paths = |list: &Expr| match list.text() {
        "all" => vec![Vec::new()],
        _ => list.children().map(path_of_entry).collect(),
    };
    body.blocks("lifecycle").filter_map(|lifecycle| lifecycle.body.value("ignore_changes")).flat_map(paths).collect()
}

impl RuleRun<'_, '_, '_> {
    /// Whether the rule's guard holds for the whole block. One that cannot be decided is reported.
    pub(super) fn holds_for_block(&mut self) -> bool {
        let (id, decision) = (self.draft.item.id, self.scope(&[]).about(None).guard().decision);
        match decision {
            Decision::Certain(_) => {}
            Decision::Assumed(holds) => self.assumed(id, &[], holds),
            Decision::Open => self.undecided(id, &[]),
        }
        matches!(decision, Decision::Certain(true) | Decision::Assumed(true))
    }

    /// Whether an override file has a say in this block.
    pub(super) fn is_overridden(&self) -> bool {
        let block = self.context.original;
        self.context.resolver.declarations(block.id.module).all("resource", block.label(0), block.label(1)).len() > 1
    }

    /// What would be lost with the block, since no other resource can take it over. `kept` is taken over.
    pub(super) fn irreplaceable(&self, kept: &[&str]) -> Option<String> {
        let body = self.draft.body(&[]);
        let inner = body.blocks("lifecycle").flat_map(|lifecycle| &lifecycle.body.items);
        let is_own = |name: &&str| {
            matches!(
                *name,
                "provisioner" | "precondition" | "postcondition" | "replace_triggered_by" | "action_trigger"
            )
        };
        match body.items.iter().chain(inner).map(Item::name).filter(|name| !kept.contains(name)).find(is_own) {
            _ if self.draft.holds_unconverted(&self.draft.item) => Some("a part of it could not be converted".into()),
            found => found.map(|name| format!("its `{name}` has nowhere to go")),
        }
    }

    pub(super) fn ignored_paths(&self) -> Vec<Vec<String>> {
        ignored_paths(self.draft.body(&[]))
    }

    /// Deletes the block, and asks for its objects to be forgotten. Its comments stay, except those that were `moved`.
    pub(super) fn forget(&mut self, moved: &[String]) {
        let (context, rule) = (self.context, self.rule);
        let mut remains = self.draft.item.clone();
        let had = remains.take().all_comments();
        remains.add_comments(&missing_comments(&had, moved));
        self.draft.remains = Some(remains.placed(self.draft.item.id));
        self.draft.is_changed = true;
        self.draft.settle_doubts();
        let old_type_gone = rule.removed.as_ref().is_some_and(|removed| removed <= context.target());
        let (address, action) = (BlockAddress::of(&context.original), WantedAction::Forget { old_type_gone });
        let wanted = wanted(context, &rule.id, address, action, &Expr::null());
        self.draft.step = Some(Box::new(Step { wanted, config_id: None }));
    }
}

/// The names on the path of one entry of `ignore_changes`, which old code quotes.
pub fn path_of_entry(entry: &Expr) -> Vec<String> {
    let entry = entry.as_string().and_then(|text| Expr::parse(&text).ok()).unwrap_or_else(|| entry.clone());
    let (root, steps) = entry.chain();
    [root.text()].into_iter().chain(steps.iter().filter_map(|step| step.selected_name())).map(str::to_owned).collect()
}
