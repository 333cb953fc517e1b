//! The mocked and overridden resources of test files.

use super::lifecycle::renamed_path;
use super::reader::ReferenceRewriter;
use super::visit::Edits;
use crate::hcl::{Expr, Item};
use crate::model::Kind;
use crate::rewrite::note::Note;

const RULE: &str = "tfhop/test-mock";

impl ReferenceRewriter<'_, '_> {
    pub(super) fn mock(&mut self, item: &Item, edits: &mut Edits) {
        let Some(block) = item.as_block() else { return };
        let target = block.body.get("target").and_then(|target| Some((target.id, target.value()?)));
        let key = match target {
            Some((_, address)) => self.locate(address).map(|(block, ..)| block.id),
            None => {
                let ident = if block.ident() == "mock_data" { "data" } else { "resource" };
                self.trails.by_type.iter().find(|(key, _)| **key == (ident, block.label(0))).map(|(_, key)| *key)
            }
        };
        let Some(trail) = key.and_then(|key| self.trails.get(key)) else { return };
        match (target, &trail.address) {
            (Some((id, address)), _) => edits.values.extend(self.address(address).map(|new| (id, new))),
            (None, Some((rule, address))) => {
                let type_name = address.type_name();
                self.notes.push(Note::of(
                    rule,
                    Kind::Rewritten,
                    item.id,
                    &[],
                    format!("This now mocks `{type_name}`."),
                ));
                edits.labels.insert(item.id, type_name.to_owned());
            }
            _ => {}
        }

        let Some(values) = block.body.get("defaults").or(block.body.get("values")) else { return };
        let renamed = values.value().filter(|object| object.entries().is_some()).and_then(|object| {
            object.map_children(|index, key| {
                let name = key.as_string().filter(|_| index % 2 == 0)?;
                let has_changed_inside = trail.entries.iter().any(|entry| entry.parents.first() == Some(&name));
                let (new, is_same_value) = match renamed_path(trail, &name) {
                    _ if has_changed_inside => (None, false),
                    renamed => renamed?,
                };
                let (kind, message) = match new.as_ref().filter(|_| is_same_value) {
                    Some(new) => (Kind::Rewritten, format!("The mocked `{name}` is now `{new}`.")),
                    None => (
                        Kind::Review,
                        format!("`{name}` changed, so this mock may no longer fit. Give it the new form."),
                    ),
                };
                self.notes.push(Note::new(RULE, kind, values.id, message));
                new.filter(|_| is_same_value).map(|new| Expr::key(&new))
            })
        });
        edits.values.extend(renamed.map(|new| (values.id, new)));
    }
}
