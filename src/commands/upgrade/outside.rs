//! The entry modules that run code of this upgrade without taking its hops: elsewhere in the repository, excluded, or
//! past the target.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use semver::Version;

use super::hops::oldest_major;
use crate::base::error::{Error, Result};
use crate::commands::reporting::sharing_root;
use crate::model::provider_address::TERRAFORM_REGISTRY;
use crate::model::{Constraint, FileChange, Finding, Kind, constraint};
use crate::project::lockfile::{LOCK_FILE, LockFile};
use crate::project::walk::UNIT_FILE;
use crate::project::{EntryModule, LoadOptions, Module, ModuleId, Project, User};
use crate::report::Unplanned;
use crate::rewrite::{CONSTRAINT_RULE, Outcome};
use crate::rules::Hop;

pub const RULE: &str = "tfhop/shared-code";

pub struct Outsider {
    pub user: User,
    /// Its module, if the project holds it and may edit it.
    pub id: Option<ModuleId>,
    /// The modules of the run that it shares code with.
    pub modules: BTreeSet<ModuleId>,
    /// For each hop that it does not take, by index: the version that it stays on, if that is known.
    stays_on: Vec<(usize, Option<Version>)>,
    /// It is planned with the run, so the verification judges what the edits do to it.
    pub is_planned: bool,
}

/// What the edits mean for the outsiders.
#[derive(Default)]
pub struct Effects {
    /// A sentence for each root that is left with code that its provider version does not fit.
    pub broken: Vec<String>,
    pub findings: Vec<Finding>,
    pub notes: Vec<String>,
    pub unplanned: Vec<Unplanned>,
}

/// `callers` are the modules with a call that moves to another release.
pub fn find(
    project: &Project,
    entry_modules: &[EntryModule],
    hops: &[Hop],
    callers: &BTreeSet<ModuleId>,
) -> Result<Vec<Outsider>> {
    let takes = |entry: &EntryModule, hop: &Hop| hop.modules.contains_key(&entry.id);
    let takes_all = |entry: &&EntryModule| {
        (hops.iter().any(|hop| takes(entry, hop)) || !entry.tree.is_disjoint(callers))
            && hops.iter().all(|hop| takes(entry, hop) || entry.usage(project, &hop.provider.addresses).is_none())
    };
    let in_run: BTreeSet<_> = hops.iter().flat_map(|hop| hop.modules.keys()).chain(callers).copied().collect();
    let users = project.users(in_run, entry_modules.iter().filter(takes_all).map(|entry| entry.id))?;
    let own: HashMap<_, _> = entry_modules.iter().map(|entry| (&project.modules[entry.id].dir, entry.id)).collect();

    let examine = |(user, mut modules): (User, BTreeSet<ModuleId>)| {
        let id = own.get(&user.dir).copied();
        let mut stays_on = versions(project, &user, hops)?;
        stays_on.retain(|&(index, _)| id.is_none_or(|id| !hops[index].modules.contains_key(&id)));
        // Where it takes another hop of the run, the rest of its code is edited for its own sake.
        if id.is_some_and(|id| hops.iter().any(|hop| hop.modules.contains_key(&id))) {
            let is_in =
                |id, hop: &Hop| hop.modules.contains_key(&id) && project.modules[id].uses(&hop.provider.addresses);
            modules.retain(|&id| stays_on.iter().any(|&(index, _)| is_in(id, &hops[index])));
        }
        Ok(Outsider { user, id, modules, stays_on, is_planned: false })
    };
    Vec::from_par_iter(users.into_par_iter().map(examine)).into_iter().collect()
}

/// For each hop whose provider the user may need, the version that it is on.
fn versions(project: &Project, user: &User, hops: &[Hop]) -> Result<Vec<(usize, Option<Version>)>> {
    let find = |project: &Project| project.modules.iter().position(|module| module.dir == user.dir);
    let loaded;
    let project = match find(project) {
        Some(_) => project,
        None => {
            let read = Project::load(&user.dir, &LoadOptions::default());
            loaded = read.map_err(|error| Error::io("read", &user.dir, error))?;
            &loaded
        }
    };
    let (id, lock) = (find(project), LockFile::read(&user.dir)?);
    let tree = id.map(|id| project.below(id)).unwrap_or_default();
    // A call that the project could not follow may lead to any provider.
    let has_gaps = id.is_none() || tree.iter().flat_map(|&id| &project.modules[id].calls).any(|c| c.target.is_none());
    let entry = EntryModule { id: id.unwrap_or_default(), tree, lock, registry: TERRAFORM_REGISTRY };
    let version = |(index, hop): (usize, &Hop)| match entry.usage(project, &hop.provider.addresses) {
        Some(usage) => Some((index, usage.current(oldest_major(&hop.provider)))),
        None => (user.unreadable.is_some() || (has_gaps && hops.len() == 1)).then_some((index, None)),
    };
    Ok(hops.iter().enumerate().filter_map(version).collect())
}

impl Outsider {
    /// The hops whose target it has reached, by index.
    pub fn reached<'a>(&'a self, hops: &'a [Hop]) -> impl Iterator<Item = usize> {
        let has_reached = |(index, version): &&(usize, Option<Version>)| version.as_ref() >= Some(&hops[*index].to);
        self.stays_on.iter().filter(has_reached).map(|(index, _)| *index)
    }

    /// Whether it is a root that has no hop before it, and shares a module that the rules work on.
    pub fn is_ahead(&self, project: &Project, hops: &[Hop]) -> bool {
        self.user.is_root
            && self.reached(hops).count() == self.stays_on.len()
            && self.concerned(project, hops).is_some()
    }

    /// A shared module that uses a provider whose hop the outsider does not take.
    pub fn concerned<'p>(&self, project: &'p Project, hops: &[Hop]) -> Option<&'p Module> {
        // Sharing a template of generated code with a unit matters only once that is edited.
        let shares_code = |module: &&Module| {
            let mut files = module.files.iter().filter(|file| file.embedded.is_none());
            module.units.is_empty() || self.user.calls(&module.dir) || files.any(|file| self.user.reaches(&file.path))
        };
        let mut modules = self.modules.iter().map(|&id| &project.modules[id]).filter(shares_code);
        modules.find(|module| self.stays_on.iter().any(|&(index, _)| module.uses(&hops[index].provider.addresses)))
    }

    /// The directories that hold the files of the shared modules, with links followed.
    fn shared_dirs(&self, project: &Project) -> BTreeSet<PathBuf> {
        let mut dirs = BTreeSet::new();
        for module in self.modules.iter().map(|&id| &project.modules[id]) {
            let lock = dunce::canonicalize(module.dir.join(LOCK_FILE));
            let files = module.files.iter().map(|file| &file.path).chain(&lock);
            dirs.extend(files.filter_map(|file| file.parent()).chain([module.dir.as_path()]).map(Path::to_owned));
        }
        dirs
    }

    /// The hop after which the shared code no longer fits the outsider's version, with that version.
    fn misfit<'a>(
        &'a self,
        project: &Project,
        hops: &'a [Hop],
        edited: &[&Path],
    ) -> Option<(&'a Hop, Option<&'a Version>)> {
        let fits = |hop: &Hop, version: &Version| {
            let allows = |module: &Module| {
                let required = module.required(&hop.provider.addresses);
                let declared = required.flat_map(|required| &required.constraints);
                declared.filter(|declared| edited.contains(&module.files[declared.file].disk_path())).all(|declared| {
                    let raised = constraint::raise(&declared.text, &hop.to, hop.exact, !module.is_root).ok().flatten();
                    raised.is_none_or(|raised| Constraint::parse(&raised).is_ok_and(|raised| raised.allows(version)))
                })
            };
            let is_lock_edited = edited.iter().any(|path| path.ends_with(LOCK_FILE));
            (*version == hop.to || (*version > hop.to && !is_lock_edited))
                && self.modules.iter().all(|&id| allows(&project.modules[id]))
        };
        let mut stays_on = self.stays_on.iter().map(|(index, version)| (&hops[*index], version.as_ref()));
        stays_on.find(|(hop, version)| !version.is_some_and(|version| fits(hop, version)))
    }

    /// How it reaches an edited file, as the start of a sentence.
    fn describe(&self, project: &Project, file: &Path) -> String {
        let name = project.relative(&self.user.dir);
        let holds =
            |module: &&Module| file.parent() == Some(&module.dir) || module.files.iter().any(|f| f.disk_path() == file);
        let modules = self.modules.iter().map(|&id| &project.modules[id]);
        match modules.filter(holds).find(|module| self.user.calls(&module.dir) && module.dir != self.user.dir) {
            Some(module) => format!("`{name}` calls `{}`", project.relative(&module.dir)),
            None if self.user.dir.join(UNIT_FILE).exists() => format!("`{name}` reads `{}`", project.relative(file)),
            None => format!("`{name}` shares `{}` through a link", project.relative(file)),
        }
    }

    /// The finding for a linked file whose resources have state steps. Those are written beside the link that the run
    /// came through, and no later run can tell from the rewritten file that this root needs them too.
    fn lost_steps(&self, project: &Project, outcome: &Outcome, edited: &[&Path]) -> Option<Finding> {
        let linked = self.modules.iter().filter(|&&id| !self.user.calls(&project.modules[id].dir));
        let mut steps = linked.filter_map(|&id| Some((&project.modules[id], outcome.modules.get(&id)?))).flat_map(
            |(module, done)| {
                let own =
                    done.steps.iter().map(|step| (&step.file, step.line, step.to.to_string(), step.from.to_string()));
                let calls = module
                    .calls
                    .iter()
                    .filter(|call| done.calls.get(&call.name).is_some_and(|moved| !moved.steps.is_empty()));
                own.chain(calls.map(|call| {
                    (
                        &module.files[call.file].name,
                        call.line,
                        format!("module.{}", call.name),
                        format!("objects of module.{}", call.name),
                    )
                }))
            },
        );
        let (file, line, address, objects) =
            steps.find(|(file, ..)| edited.iter().any(|path| project.relative(path) == **file))?;
        let message = format!(
            "`{}` shares this file through a link and gets none of its state steps, so its next apply would destroy \
             or duplicate {objects}. Undo, and upgrade both in one run or give each its own copy.",
            project.relative(&self.user.dir),
        );
        Some(Finding::new(RULE, Kind::Manual, file, line, &address, message))
    }

    /// The finding for edits that fit its version, but may change what it deploys. A raised constraint cannot.
    fn unjudged(&self, project: &Project, hops: &[Hop], outcome: &Outcome, edited: &[&Path]) -> Option<Finding> {
        let mut places = Vec::new();
        for name in edited.iter().filter(|path| !path.ends_with(LOCK_FILE)).map(|path| project.relative(path)) {
            let edits: Vec<_> = edits_in(&outcome.findings, &name).collect();
            places.extend(edits.is_empty().then(|| Finding::new(RULE, Kind::Manual, &name, 1, "", "")));
            places.extend(edits.into_iter().filter(|edit| edit.rule != CONSTRAINT_RULE).cloned());
        }
        let place = places.iter().min_by_key(|place| (!place.pinned, place.rule == RULE))?;
        let spell = |(index, version): &(usize, Option<Version>)| {
            Some(format!(" on {} {}", hops[*index].provider.name, version.as_ref()?))
        };
        let message = format!(
            "`{}` runs this code too{}, and was not planned. {} Plan it before it is applied, or give it its own copy.",
            project.relative(&self.user.dir),
            self.stays_on.iter().find_map(spell).unwrap_or_default(),
            if place.pinned { "It has the new default, which this pin takes back." } else { "The edit may change it." },
        );
        Some(Finding::new(RULE, Kind::Manual, &place.file, place.line, &place.address, message))
    }
}

/// The edits in one file. `findings` are sorted by file.
pub fn edits_in<'f>(findings: &'f [Finding], file: &str) -> impl Iterator<Item = &'f Finding> + use<'f> {
    Finding::in_file(findings, file).iter().filter(|finding| finding.is_edit())
}

/// `is_allowed` says that the user answers for the roots outside the run.
pub fn effects(
    project: &Project,
    hops: &[Hop],
    outsiders: &[Outsider],
    outcome: &Outcome,
    locks: &[FileChange],
    is_allowed: bool,
) -> Effects {
    let mut effects = Effects::default();
    let mut by_dir: HashMap<_, Vec<&Path>> = HashMap::new();
    for change in outcome.files.iter().chain(locks).filter(|_| !outsiders.is_empty()) {
        by_dir.entry(change.path.parent()).or_default().push(&change.path);
    }
    for outsider in outsiders {
        let dirs = outsider.shared_dirs(project);
        let changed = dirs.iter().filter_map(|dir| by_dir.get(&Some(dir.as_path()))).flatten().copied();
        let edited: Vec<_> = changed.filter(|path| outsider.user.reaches(path)).collect();
        let user = &outsider.user;
        let shared = outsider.concerned(project, hops).map(|module| module.dir.as_path());
        if let Some(shared) = shared.or(edited.first().copied()).filter(|_| user.is_root && !outsider.is_planned) {
            effects.unplanned.push(sharing_root(project, user, shared));
        }
        let Some(first) = edited.first() else { continue };
        let reach = outsider.describe(project, first);
        if !user.is_root {
            effects.notes.push(format!("{reach} too. It is no root, and was left as it is."));
            continue;
        }

        if let Some((hop, version)) = outsider.misfit(project, hops, &edited) {
            // It has a finding that asks for its version, and nothing shows that it is deployed.
            if version.is_none() && outsider.id.is_some_and(|id| !project.modules[id].is_root) {
                continue;
            }
            // A constraint or lock file that it links will say that it has been upgraded.
            let from =
                version.filter(|_| edited.iter().any(|path| user.links(path) || path.parent() == Some(&user.dir)));
            let from = from.map(|version| format!(", with `--from {version}`")).unwrap_or_default();
            let version = version.map_or("of an unknown version".to_owned(), Version::to_string);
            let doubt = user.unreadable.as_ref().map(|file| format!(" ({} does not parse)", project.relative(file)));
            let stays = format!("stays on {} {version}{}", hop.provider.name, doubt.unwrap_or_default());
            effects.notes.push(format!("{reach} and {stays}: upgrade it before its next plan{from}."));
            effects.broken.push(format!("{reach} and {stays}"));
        } else if !outsider.is_planned {
            let kind = if is_allowed { Kind::Review } else { Kind::Manual };
            effects.findings.extend(outsider.unjudged(project, hops, outcome, &edited).map(|f| Finding { kind, ..f }));
        }
        effects.findings.extend(outsider.lost_steps(project, outcome, &edited));
    }
    effects
}
