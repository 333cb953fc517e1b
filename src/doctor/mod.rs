//! What stops Terraform or an upgrade, one file per check. Each names the cause and the fix, and repairs nothing.

mod backend;
mod binary;
mod drift;
mod lock_file;
mod orphans;
mod state_lock;
mod target;

use std::collections::HashSet;

use crate::base::error::{Error, Result};
use crate::commands::reporting::describe;
use crate::commands::upgrade::hops;
use crate::hcl::{Body, Item};
use crate::model::{Command, Finding, Kind, StateEdit, VersionSpec};
use crate::project::lockfile::{LOCK_FILE, LockFile};
use crate::project::record::Records;
use crate::project::{EntryModule, Module, ModuleId, Overlay, Project};
use crate::rehearse::{Setup, Target};
use crate::report::Report;
use crate::rules::Library;

pub use target::Retired;

/// A provider version that the root is to work with.
#[derive(Clone, Debug)]
pub struct Goal {
    /// As a pack spells them.
    pub addresses: Vec<String>,
    pub to: VersionSpec,
    /// The upgrade is still to come, and will raise the local constraints and write the steps.
    pub is_ahead: bool,
}

/// One root with one of its states.
pub struct CheckContext<'a> {
    pub project: &'a Project,
    pub target: &'a Target,
    /// Laid over the project while an upgrade is not yet written.
    pub code: &'a Overlay,
    pub goals: &'a [Goal],
    /// Those recorded for this state.
    pub edits: &'a [StateEdit],
    pub retired: &'a Retired,
}

#[derive(Debug, Default)]
pub struct Options {
    /// Providers by name, with the versions that an upgrade would go to.
    pub goals: Vec<(String, VersionSpec)>,
    pub drift: bool,
}

/// The checks that run no command.
pub fn quick_checks(context: &CheckContext) -> Vec<Finding> {
    let checks = [backend::check, orphans::check, lock_file::check, binary::check, target::check, state_lock::check];
    checks.iter().flat_map(|check| check(context)).collect()
}

pub fn run(project: &Project, mut setup: Setup, options: &Options) -> Result<Report> {
    let (records, entry_modules) =
        (Records::load(project)?, EntryModule::all(project, setup.settings, &setup.overrides)?);
    if entry_modules.is_empty() {
        return Err(Error::new(format!("there is no Terraform code in {}", project.dir.display()))
            .hint("Name the directory that holds the .tf files, and check what is excluded."));
    }
    let library = Library::open(&setup.settings.rules)?;
    let mut named = Vec::new();
    for (name, to) in &options.goals {
        named.push((hops::provider(&library, project, name)?, to));
    }
    for entry in entry_modules.iter().flat_map(|entry_module| entry_module.lock.entries()) {
        let summary = library.providers().find(|summary| entry.is_any_of(&summary.addresses));
        let packs = summary.into_iter().flat_map(|summary| &summary.packs);
        packs.for_each(|pack| setup.honour(&pack.header, &entry.version, &entry.version));
    }
    let mut report = describe(Command::Doctor, project, &entry_modules, setup.settings, &setup.overrides);
    let targets = Target::open_all(
        project,
        &entry_modules.iter().map(|entry_module| entry_module.id).collect::<Vec<_>>(),
        &setup,
    )?;
    let (retired, code) = (Retired::new(&setup.settings.rules), Overlay::default());

    let examine = |target: &Target| {
        let record = records.of(target.root);
        let mut goals = Vec::new();
        for (provider, to) in &named {
            let is_done = record.providers.get(&provider.name).is_some_and(|progress| to.covers(&progress.to));
            goals.push(Goal { addresses: provider.addresses.clone(), to: (*to).clone(), is_ahead: !is_done });
        }
        for entry in LockFile::read(&target.dir)?.entries() {
            let name = entry.address.rsplit('/').next().unwrap_or_default();
            let is_upgraded = record.providers.get(name).is_some_and(|progress| progress.to == entry.version);
            if !goals.iter().any(|goal| entry.is_any_of(&goal.addresses))
                && (is_upgraded || library.find(name).is_some())
            {
                let addresses = vec![crate::model::provider_address::short(&entry.address).to_owned()];
                goals.push(Goal { addresses, to: VersionSpec::Exact(entry.version.clone()), is_ahead: false });
            }
        }
        let steps =
            target.state().and_then(|state| record.states.iter().find(|s| s.is_for(&target.workspace, &state.lineage)));
        let edits = steps.map_or(&[][..], |steps| &steps.edits);
        let context = CheckContext { project, target, code: &code, goals: &goals, edits, retired: &retired };
        let mut findings = context.unreadable();
        findings.extend(quick_checks(&context));
        findings.extend(lock_file::check_platforms(&context, &setup.platforms)?);
        findings.extend(state_lock::probe(&context)?);
        if options.drift {
            findings.extend(drift::check(&context)?);
        }
        Ok(findings)
    };
    let mut seen = HashSet::new();
    report.findings = setup.each(targets.iter().collect(), examine)?.concat();
    report.findings.retain(|finding| seen.insert((finding.file.clone(), finding.line, finding.message.clone())));
    Ok(report)
}

/// A file, a line and what stands there.
type Spot = (String, usize, String);

impl CheckContext<'_> {
    fn root(&self) -> &Module {
        &self.project.modules[self.target.root]
    }

    /// Each module once.
    fn modules(&self) -> Vec<(ModuleId, &Module)> {
        let ids: std::collections::BTreeSet<_> =
            self.project.tree(self.target.root).into_iter().map(|(_, id)| id).collect();
        ids.into_iter().map(|id| (id, &self.project.modules[id])).collect()
    }

    fn lock(&self) -> LockFile {
        let bytes = self.code.read(&self.target.dir.join(LOCK_FILE)).ok().flatten();
        bytes.and_then(|bytes| LockFile::parse(&bytes).ok()).unwrap_or_default()
    }

    /// A command for the root, to be run in the directory of this run.
    fn command(&self, arguments: &str) -> String {
        let Target { name, terraform, .. } = self.target;
        let chdir = if name == "." { String::new() } else { format!(" -chdir={}", quoted(name)) };
        format!("`{}{chdir} {arguments}`", terraform.name())
    }

    /// Such as "the state", or "the state of workspace `dev`".
    fn state_name(&self) -> String {
        match (&self.target.deployment.name, self.target.workspace.as_str()) {
            (Some(_), _) => format!("the state of `{}`", self.target.label),
            (None, crate::terraform::DEFAULT_WORKSPACE) => "the state".to_owned(),
            (None, workspace) => format!("the state of workspace `{workspace}`"),
        }
    }

    /// The first item in a `terraform` block of `module` that has one of these names; else the top of its first file.
    fn setting(module: &Module, names: &[&str]) -> Spot {
        let find = |body: &'_ Body| -> Option<Item> {
            let mut items = body.blocks("terraform").flat_map(|block| &block.body.items);
            items.find(|item| names.contains(&item.name())).cloned()
        };
        let found = module.files.iter().find_map(|file| {
            let document = file.document().ok()?;
            Some((file.name.clone(), document.line(find(&document.body)?.id)))
        });
        let (file, line) = found.or_else(|| Some((module.files.first()?.name.clone(), 1))).unwrap_or_default();
        (file, line, "terraform".to_owned())
    }

    fn in_lock_file(&self, lock: &LockFile, address: &str) -> Spot {
        let file = self.project.relative(&self.target.dir.join(LOCK_FILE));
        (file, lock.line(address).unwrap_or(1), address.to_owned())
    }

    fn finding(&self, check: &str, kind: Kind, (file, line, address): Spot, message: String) -> Finding {
        Finding::new(&format!("tfhop/doctor/{check}"), kind, &file, line, &address, self.target.secrets.scrub(&message))
    }

    /// What the other checks cannot see past.
    fn unreadable(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for file in self.modules().into_iter().flat_map(|(_, module)| &module.files) {
            if let Some(error) = file.error() {
                let message = format!("This file cannot be read: {error}. {} shows more.", self.command("validate"));
                findings.push(self.finding(
                    "syntax",
                    Kind::Manual,
                    (file.name.clone(), error.line, String::new()),
                    message,
                ));
            }
        }
        if let Err(error) = &self.target.pulled {
            let message =
                format!("Could not read {}. Check the credentials and --backend-config: {error}", self.state_name());
            findings.push(self.finding(
                "state",
                Kind::Manual,
                Self::setting(self.root(), &["backend", "cloud"]),
                message,
            ));
        }
        findings
    }
}

fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), Into::into)
}

/// The first few, and how many more.
fn listed(names: &[String]) -> String {
    const NAMED: usize = 8;
    let more = names.len().checked_sub(NAMED).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
    names[..names.len().min(NAMED)].join(", ") + &more.unwrap_or_default()
}
