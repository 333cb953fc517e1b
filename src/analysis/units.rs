//! What Terragrunt adds to the way of a value: a unit's files share their names with its source, `inputs` set its
//! variables, and `dependency` blocks read other units' outputs.

use super::origin::{Nullness, Object, Origin, Position};
use super::resolver::{Question, Resolver};
use crate::hcl::Expr;
use crate::project::ModuleId;
use crate::project::unit::{SOURCE_CALL, source_call};

impl<'a> Resolver<'a> {
    /// As [`Self::start`], for a name that `module` has only through Terragrunt.
    pub(super) fn start_in_units(
        &self,
        root: &Expr,
        steps: &[&Expr],
        module: ModuleId,
    ) -> Option<(Vec<Origin<'a>>, usize)> {
        let project = self.project;
        if project.modules[module].units.is_empty() && project.units_of(module).next().is_none() {
            return None;
        }
        let (first, name) = (root.as_name()?, |index: usize| steps.get(index).and_then(|step| step.selected_name()));
        let (second, third) = (name(0)?, name(1).unwrap_or_default());
        if (first, third) == ("dependency", "outputs") {
            let outputs = self.outputs_of(module, second);
            return (!outputs.is_empty()).then_some((outputs, 2));
        }
        let declares = |id: &ModuleId| {
            let declared = self.declarations(*id);
            match first {
                "local" => declared.local(second).is_some(),
                "var" => declared.block("variable", second, "").is_some(),
                "module" => declared.block(first, second, "").is_some(),
                "data" | "resource" => declared.block(first, second, third).is_some(),
                _ => declared.block("resource", first, second).is_some(),
            }
        };
        if declares(&module) || ["count", "each", "path", "self", "terraform"].contains(&first) {
            return None;
        }
        let mut homes = project.sources_of(module).chain(project.units_of(module)).filter(declares).peekable();
        homes.peek()?;
        let origins = || homes.flat_map(|id| self.start(root, steps, &Position::module(id)).0).collect();
        Some(match first {
            "var" | "local" => (self.remember(Question::named(module, first, second), origins), 1),
            _ => (origins(), if matches!(first, "data" | "resource") { 2 } else { 1 }),
        })
    }

    /// The origins of `dependency.NAME.outputs` in a unit.
    fn outputs_of(&self, unit: ModuleId, name: &str) -> Vec<Origin<'a>> {
        let (project, mut found) = (self.project, Vec::new());
        let all = project.modules[unit].units.iter().flat_map(|unit| &unit.dependencies);
        for dependency in all.filter(|dependency| dependency.name.as_deref() == Some(name)) {
            let Some(id) = dependency.module else { continue };
            let number =
                project.modules[id].units.iter().position(|unit| unit.dir == dependency.dir).unwrap_or_default();
            match self
                .declarations(id)
                .block("module", &source_call(number), "")
                .filter(|call| self.is_changed(call.id))
            {
                Some(moved) => found.push(Object::whole(moved, false)),
                None => found.extend(project.sources_of(id).chain([id]).map(|id| Origin::Module { id, many: false })),
            }
        }
        found
    }

    /// What `inputs` give to a variable, besides the arguments of a source's callers.
    pub(super) fn unit_inputs(&self, id: ModuleId, name: &str) -> Vec<Origin<'a>> {
        let (project, declared) = (self.project, self.declarations(id));
        let is_unit = !project.modules[id].units.is_empty();
        let calls = if is_unit { declared.names("module") } else { Vec::new() };
        let values = calls.into_iter().filter(|call| call.starts_with(SOURCE_CALL));
        let values = values.filter_map(|call| declared.argument("module", call, name));
        let mut units = project.units_of(id).chain([id]).flat_map(|id| &project.modules[id].units);
        let unseen = (!self.is_for_any_input() && units.any(|unit| unit.has_unseen_inputs))
            .then_some(Origin::Opaque(Nullness::Never));
        values.flat_map(|value| self.origins(value, &Position::module(id))).chain(unseen).collect()
    }
}
