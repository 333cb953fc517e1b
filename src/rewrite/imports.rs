//! Converts the ids in `import` blocks, where the form of a type's ids changes.

use super::draft::Draft;
use super::ignore::Ignores;
use super::module::ModuleWork;
use crate::eval::instantiate;
use crate::hcl::Expr;
use crate::project::Site;
use crate::project::record::Start;
use crate::rules::{Catalog, Convert, Operation, Rule, Selection, Urgency, urgency};
use crate::schema::Subject;

/// This goes by the imported type alone, because a root may import into a module without using the provider itself.
pub fn convert_ids<'a>(work: &mut ModuleWork<'a>, catalog: &Catalog<'a>, selection: &Selection, start: &Start) {
    let module = work.module;
    for (number, file) in module.files.iter().enumerate().filter(|_| selection.prepare.is_none()) {
        for (index, item, block) in file.blocks().filter(|(.., block)| block.ident() == "import") {
            let type_name = block.body.value("to").and_then(imported_type);
            let Some(of_type) = type_name.and_then(|name| catalog.type_rules(Subject::Resource, name)) else {
                continue;
            };
            let (site, ignores) = (Site { file: number, item: index }, Ignores::of(file, index));
            for &rule in of_type.rules.iter().filter(|rule| !rule.draft && !ignores.covers(&rule.id)) {
                let Operation::Convert(Convert { import_id: Some(template), .. }) = &rule.operation else { continue };
                // An id that an earlier run converted cannot be told from an old one.
                let done = start.done.as_ref().filter(|_| !start.pending.contains(rule.id.as_str()));
                let from = done.map_or(&start.from, |done| done.max(&start.from));
                let Some(urgency) = urgency(rule, from, &catalog.hop.to) else { continue };
                let is_due = urgency == Urgency::Required || selection.takes_deprecations(start);
                if is_due && selection.asks_for(rule) && !selection.skips(rule) {
                    convert(work.drafts.entry(site).or_insert_with(|| Draft::new(item.clone())), rule, template);
                } else if let Some(pending) = work.hops.get_mut(&catalog.hop.provider.name) {
                    pending.push(&rule.id);
                }
            }
        }
    }
}

fn convert(draft: &mut Draft, rule: &Rule, template: &Expr) {
    let Some((at, old)) = draft.block().body.get("id").and_then(|item| Some((item.id, item.value()?))) else { return };
    let new = instantiate(template, &mut |node: &Expr| (node.as_name()? == "old").then(|| old.clone()));
    let path = rule.operation.path();
    if let Some(reason) = new.as_error() {
        let reason = reason.trim_end_matches('.');
        draft.failed(rule, at, path, &format!("The id to import could not be converted: {reason}."));
    } else if !new.same_as(old) {
        draft.get_mut(&[], at).into_iter().for_each(|item| item.set_value(&new));
        draft.edited(rule, at, path, "The id to import has a new form.");
    }
}

/// The type in an address such as `module.a["x"].type.name[0]`.
fn imported_type(to: &Expr) -> Option<&str> {
    let (root, steps) = to.chain();
    root.as_name().into_iter().chain(steps.into_iter().filter_map(Expr::attribute_name)).rev().nth(1)
}
