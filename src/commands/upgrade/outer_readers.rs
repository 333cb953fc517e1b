//! Units outside the run that read an output which the new release of a dependency's module has changed.

use std::collections::HashMap;

use super::Run;
use super::outside::RULE;
use crate::base::error::{Error, Result};
use crate::model::{CallRecord, Finding, Kind};
use crate::project::unit::{dependency_output, source_call};
use crate::project::{LoadOptions, Project};
use crate::rewrite::Outcome;
use crate::rules::{ModuleHop, MovedCall};
use crate::schema::interface::OUTPUT;

impl Run<'_> {
    /// A finding for each such read. Where mocks are merged with the state, it would get a mock's value without an error.
    pub(super) fn outer_readers(&self, outcome: &Outcome) -> Result<Vec<Finding>> {
        let (project, mut moved) = (self.project, HashMap::new());
        for (hop, call) in self.calls.hops.iter().flat_map(|hop| hop.calls.iter().map(move |call| (hop, call))) {
            let mut units = project.modules[call.module].units.iter().enumerate();
            let unit = units.find(|(index, _)| source_call(*index) == call.name);
            let record = outcome.modules.get(&call.module).and_then(|done| done.calls.get(&call.name));
            moved.extend(unit.zip(record).map(|((_, unit), record)| (&unit.dir, (hop, call, record))));
        }
        if moved.is_empty() || project.dir == project.boundary {
            return Ok(Vec::new());
        }
        let whole = Project::load(&project.boundary, &LoadOptions::default());
        let whole = whole.map_err(|error| Error::io("read", &project.boundary, error))?;
        let mut findings = Vec::new();
        for reader in whole.modules.iter().filter(|module| !module.dir.starts_with(&project.dir)) {
            let blocks = reader.files.iter().filter(|file| file.embedded.is_some()).flat_map(|file| file.blocks());
            for read in blocks.flat_map(|(_, item, _)| item.values()).flat_map(|value| value.nodes()) {
                let Some((name, output)) = dependency_output(read) else { continue };
                let named = reader
                    .units
                    .iter()
                    .flat_map(|unit| &unit.dependencies)
                    .filter(|one| one.name.as_deref() == Some(name));
                for &(hop, call, record) in named.filter_map(|dependency| moved.get(&dependency.dir)) {
                    let module = &project.modules[call.module];
                    let Some(declared) = module.calls.iter().find(|one| one.name == call.name) else { continue };
                    let message = format!(
                        "`{}` is outside this run and reads the output `{output}`, which may differ in {} {}. Undo, and \
                         run tfhop on a directory that holds both.",
                        project.relative(&reader.dir),
                        record.module,
                        record.to
                    );
                    let finding = Finding::new(
                        RULE,
                        Kind::Manual,
                        &module.files[declared.file].name,
                        declared.line,
                        "terraform",
                        message,
                    );
                    findings.extend(
                        Some(finding).filter(|new| is_changed(hop, call, record, output) && !findings.contains(new)),
                    );
                }
            }
        }
        Ok(findings)
    }
}

fn is_changed(hop: &ModuleHop, call: &MovedCall, record: &CallRecord, output: &str) -> bool {
    record.submodule != call.submodule || hop.changes(call).any(|change| change.path[..] == [OUTPUT, output])
}
