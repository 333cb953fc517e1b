//! Gives the plan diff the new code, parsed, so that it can point at lines.

use std::borrow::Cow;

use crate::hcl::Document;
use crate::plan_diff::Candidate;
use crate::plan_diff::source::SourceIndex;
use crate::project::Project;
use crate::project::walk::is_override;

pub fn source_index<'a>(project: &'a Project, candidate: &'a Candidate) -> SourceIndex<'a> {
    SourceIndex::new(&candidate.findings, move |id| {
        let module = &project.modules[id];
        let mut files = candidate.code.module_files(&module.dir).unwrap_or_default();
        files.sort_by_key(|(path, _)| is_override(path));
        let documents = files.into_iter().filter_map(|(path, bytes)| {
            let unchanged = module.files.iter().find(|file| file.bytes == bytes).and_then(|file| file.document().ok());
            let document = unchanged.map(Cow::Borrowed).or_else(|| Document::parse(&bytes).ok().map(Cow::Owned))?;
            Some((project.relative(&dunce::canonicalize(&path).unwrap_or(path)), document))
        });
        // The call that stands for a unit's source has no file of its own.
        let embedded = module.files.iter().filter(|file| file.embedded.is_some());
        documents
            .chain(embedded.filter_map(|file| Some((file.name.clone(), Cow::Borrowed(file.document().ok()?)))))
            .collect()
    })
}
