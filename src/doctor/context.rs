//! What a check looks at, and the wording and places that the checks share.

use super::retired::Retired;
use crate::base::shell::quote;
use crate::base::text;
use crate::model::{Finding, Kind, StateEdit, VersionSpec};
use crate::project::lockfile::{LOCK_FILE, LockFile};
use crate::project::walk::UNIT_FILE;
use crate::project::{Module, Overlay, Project};
use crate::rehearse::Target;
use crate::terraform::DEFAULT_WORKSPACE;

/// A provider version that the root is to work with.
#[derive(Clone, Debug)]
pub struct Goal {
    /// The provider's addresses, as packs spell them.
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
    /// The edits that are recorded for this state.
    pub edits: &'a [StateEdit],
    pub retired: &'a Retired,
}

/// What the user asks of `tfhop doctor`.
pub struct Options<'a> {
    /// The platforms that the lock file must have hashes for.
    pub platforms: &'a [String],
    pub drift: bool,
}

/// The file, line and address of a finding.
pub type Place = (String, usize, String);

impl CheckContext<'_> {
    pub fn root(&self) -> &Module {
        &self.project.modules[self.target.root]
    }

    /// The root and every module below it.
    pub fn modules(&self) -> impl Iterator<Item = &Module> {
        self.project.below(self.target.root).into_iter().map(|id| &self.project.modules[id])
    }

    /// The lock file as `code` has it; empty if it is missing or does not parse.
    pub fn lock(&self) -> LockFile {
        let bytes = self.code.read(&self.target.dir.join(LOCK_FILE)).ok().flatten();
        bytes.and_then(|bytes| LockFile::parse(&bytes).ok()).unwrap_or_default()
    }

    /// A command for the root, to be run in the directory of this run.
    pub fn command(&self, arguments: &str) -> String {
        let Target { name, terraform, launcher, .. } = self.target;
        if let Some(launcher) = launcher {
            let command = launcher.terragrunt.command_line(arguments);
            return if name == "." { format!("`{command}`") } else { format!("`(cd {} && {command})`", quote(name)) };
        }
        let chdir = if name == "." { String::new() } else { format!(" -chdir={}", quote(name)) };
        format!("`{}{chdir} {arguments}`", terraform.name())
    }

    /// Such as "the state", or "the state of workspace `dev`".
    pub fn state_name(&self) -> String {
        match (&self.target.deployment.name, self.target.workspace.as_str()) {
            (Some(_), _) => format!("the state of `{}`", self.target.label),
            (None, DEFAULT_WORKSPACE) => "the state".to_owned(),
            (None, workspace) => format!("the state of workspace `{workspace}`"),
        }
    }

    /// The first item with one of these names in the root's `terraform` blocks, or else the start of a file of its own.
    pub fn at_setting(&self, names: &[&str]) -> Place {
        let files = &self.root().files;
        let found = files.iter().find_map(|file| {
            let mut items = file.document().ok()?.body.blocks("terraform").flat_map(|block| &block.body.items);
            Some((file.name.clone(), file.line(items.find(|item| names.contains(&item.name()))?)))
        });
        let unit = self.target.launcher.as_ref().map(|_| self.project.relative(&self.target.dir.join(UNIT_FILE)));
        let (file, line) =
            found.or_else(|| Some((unit.or_else(|| Some(files.first()?.name.clone()))?, 1))).unwrap_or_default();
        (file, line, "terraform".to_owned())
    }

    pub fn at_backend(&self) -> Place {
        self.at_setting(&["backend", "cloud"])
    }

    pub fn at_lock_entry(&self, lock: &LockFile, address: &str) -> Place {
        let file = self.project.relative(&self.target.dir.join(LOCK_FILE));
        (file, lock.line(address).unwrap_or(1), address.to_owned())
    }

    /// A finding of the rule `tfhop/doctor/CHECK`, with secrets masked.
    pub fn finding(&self, check: &str, kind: Kind, (file, line, address): Place, message: String) -> Finding {
        Finding::new(&format!("tfhop/doctor/{check}"), kind, &file, line, &address, self.target.secrets.scrub(&message))
    }
}

/// The first few names, and how many more there are.
pub fn listed(names: &[String]) -> String {
    const NAMED: usize = 8;
    text::listed(names, NAMED)
}
