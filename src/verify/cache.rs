//! Verifications that passed a short while ago, so that a rerun on the same input only plans what is left.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::hash::{Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::old::OldConfiguration;
use crate::base::text::hex;
use crate::hcl::{Expr, Item};
use crate::model::{Command, Level, RootResult, Verdict};
use crate::project::walk::{self, FileRole};
use crate::project::{Call, Overlay, Ownership, Project, lockfile, record};
use crate::rehearse::{RehearsalOptions, Target};
use crate::store::{Inputs, Store};
use crate::terraform::Variable;

const FORMAT_VERSION: u32 = 1;
/// How long a result is reused. The cloud can change without any input changing.
const LIFETIME: Duration = Duration::from_secs(60 * 60);
/// Variables that a shell changes from one command to the next.
const VOLATILE_VARIABLES: [&str; 6] = ["_", "OLDPWD", "PWD", "SHLVL", "COLUMNS", "LINES"];

type FileDigests = BTreeMap<PathBuf, String>;

/// Whether and how earlier results may be reused.
#[derive(Clone, Debug, Default)]
pub struct CacheOptions {
    pub enabled: bool,
    /// The files that the run itself writes its report to.
    pub outputs: Vec<PathBuf>,
}

#[derive(Default, Serialize, Deserialize)]
struct Stored {
    format_version: u32,
    /// By label.
    passed: BTreeMap<String, Passed>,
}

#[derive(Serialize, Deserialize)]
struct Passed {
    input: String,
    at: SystemTime,
    result: RootResult,
}

/// The recent results of one command. The inputs are read when it is opened, so that an edit made during a long plan
/// does not count as verified.
pub struct VerifyCache<'a> {
    file: String,
    project: &'a Project,
    setup: &'a RehearsalOptions<'a>,
    store: &'a Store,
    enabled: bool,
    /// Each module's own files, by directory, as digests of their content now and in the old code.
    modules: BTreeMap<&'a Path, FileDigests>,
    /// A digest of what any root may read: the other files of the repository, rules, the environment, and tfhop itself.
    common: String,
}

impl<'a> VerifyCache<'a> {
    /// Each command has its own cache, so the first `verify` after an upgrade always plans.
    pub fn open(
        command: Command,
        project: &'a Project,
        setup: &'a RehearsalOptions,
        store: &'a Store,
        cache_options: &CacheOptions,
        old: Option<&OldConfiguration>,
    ) -> Self {
        let mut modules = BTreeMap::new();
        for module in project.modules.iter().filter(|module| module.ownership != Ownership::Remote) {
            let own = files_in(&module.dir).filter(|path| is_own(path));
            let digests = own.map(|path| (path.clone(), digest(fs::read(path).ok())));
            modules.insert(module.dir.as_path(), BTreeMap::from_iter(digests));
        }
        let mut others = shared_files(project, setup, &modules);
        others.extend(std::env::current_exe());
        let inputs = Inputs::of(project, project.roots()).files.into_iter();
        others.extend(inputs.filter(|path| !path.starts_with(&project.boundary)));
        for output in cache_options.outputs.iter().filter_map(|path| dunce::canonicalize(path).ok()) {
            others.remove(&output);
        }
        // An upgrade touches Terragrunt's files without changing them.
        let stamp = |path: PathBuf| match walk::role_of(&path) {
            Some(FileRole::Other) => (digest(fs::read(&path).ok()), path),
            _ => (digest(path.metadata().ok().map(|found| (found.len(), found.modified().ok()))), path),
        };
        let variables =
            std::env::vars_os().filter(|(name, _)| VOLATILE_VARIABLES.iter().all(|volatile| name != volatile));
        let mut old_others = Vec::new();
        for (path, bytes) in old.and_then(OldConfiguration::code).iter().flat_map(|code| &code.0) {
            match path.parent().and_then(|dir| modules.get_mut(dir)).filter(|_| is_own(path)) {
                Some(own) => own.entry(path.clone()).or_default().push_str(&digest(bytes)),
                None if path.ends_with(record::FILE_NAME) => {}
                None => old_others.push((path, bytes)),
            }
        }
        let stamps: Vec<_> = others.into_iter().map(stamp).collect();
        let common = digest((
            stamps,
            old.and_then(|old| Some((old_others, &old.tree.as_ref()?.lost, &old.commit))),
            variables.collect::<BTreeSet<_>>(),
            setup.strict,
            &setup.platforms,
        ));
        Self {
            file: format!("recent-{command}.json"),
            project,
            setup,
            store,
            enabled: cache_options.enabled,
            modules,
            common,
        }
    }

    /// Returns the results that are still valid, and the targets that have none.
    pub fn partition(&self, targets: Vec<Target>, new: &Overlay) -> (Vec<RootResult>, Vec<Target>) {
        let mut passed = self.load().passed;
        let (mut reused, mut remaining) = (Vec::new(), Vec::new());
        for target in targets {
            let is_valid =
                |last: &Passed| self.enabled && Some(&last.input) == self.input_digest(&target, new).as_ref();
            match passed.remove(&target.label).filter(is_valid) {
                Some(last) => reused.push(RootResult { cached: true, ..last.result }),
                None => remaining.push(target),
            }
        }
        (reused, remaining)
    }

    /// Remembers the `results` of `targets` that passed, and forgets the others.
    pub fn save(&self, targets: &[Target], results: &[RootResult], new: &Overlay) {
        let mut stored = self.load();
        for (target, result) in targets.iter().zip(results) {
            let has_passed =
                result.level == Level::Plan && matches!(result.verdict, Verdict::Clean | Verdict::Expected);
            match self.input_digest(target, new).filter(|_| has_passed) {
                Some(input) => {
                    let passed = Passed { input, at: SystemTime::now(), result: result.clone() };
                    stored.passed.insert(target.label.clone(), passed)
                }
                None => stored.passed.remove(&target.label),
            };
        }
        // If saving fails, the next run only takes longer.
        if let Ok(json) = serde_json::to_vec(&stored)
            && let Err(error) = self.store.save(&self.file, &json)
        {
            self.setup.progress.detail(format_args!("the results are not kept for a rerun: {error}"));
        }
    }

    fn load(&self) -> Stored {
        let stored = self.store.load(&self.file).ok().flatten().and_then(|json| serde_json::from_slice(&json).ok());
        let mut stored: Stored = stored.filter(|one: &Stored| one.format_version == FORMAT_VERSION).unwrap_or_default();
        stored.passed.retain(|_, passed| passed.at.elapsed().is_ok_and(|age| age < LIFETIME));
        Stored { format_version: FORMAT_VERSION, ..stored }
    }

    /// A digest of everything that the target's plan depends on. `None` for a target without state, which is quick to
    /// validate again, and for one that reads a remote state or an unpinned module.
    fn input_digest(&self, target: &Target, new: &Overlay) -> Option<String> {
        let state = target.state()?.to_bytes();
        let modules: Vec<_> = self.project.below(target.root).into_iter().map(|id| &self.project.modules[id]).collect();
        let blocks = || modules.iter().flat_map(|module| &module.files).flat_map(|file| file.blocks());
        let mut calls = modules.iter().flat_map(|module| &module.calls);
        if blocks().any(|(_, _, block)| block.ident() == "data" && block.label(0) == "terraform_remote_state")
            || calls.any(is_unpinned)
        {
            return None;
        }
        let downloaded =
            modules.iter().filter(|module| module.ownership == Ownership::Remote).flat_map(|module| &module.files);
        let downloaded: Vec<_> = downloaded.map(|file| (&file.path, &file.bytes)).collect();
        let dirs: Vec<_> = match blocks().any(|(_, item, _)| reads_files(item)) {
            true => self.modules.keys().copied().collect(),
            false => modules.iter().map(|module| module.dir.as_path()).collect(),
        };
        let mut files = BTreeMap::new();
        for (dir, own) in dirs.into_iter().filter_map(|dir| self.modules.get_key_value(dir)) {
            files.extend(own.iter().map(|(path, sum)| (path, sum.clone())));
            let below = new.0.range(dir.to_path_buf()..).take_while(|(path, _)| path.starts_with(dir));
            files.extend(
                below.filter(|(path, _)| path.parent() == Some(dir)).map(|(p, bytes)| (p, digest(bytes.as_deref()))),
            );
        }
        let variable = |variable| match variable {
            Variable::File(path) => fs::read(path).unwrap_or_default(),
            Variable::Value(pair) => pair.into_bytes(),
        };
        let variables: Vec<_> = target.options.all_variables(&target.dir).into_iter().map(variable).collect();
        let invocation =
            (target.terraform.to_string(), &target.workspace, &target.options.env, &target.options.wrapper);
        let unit = match &target.launcher {
            Some(launcher) => {
                let reads = &self.project.modules[target.root].unit_of(&target.deployment)?.reads;
                Some((launcher.evaluated.as_ref()?, Vec::from_iter(reads.iter().map(|path| new.0.get(path)))))
            }
            None => None,
        };
        Some(digest((&self.common, files, downloaded, state, variables, invocation, unit)))
    }
}

/// The files that any root may read: all of the repository, the modules and the rules, except a module's own files.
fn shared_files(
    project: &Project,
    setup: &RehearsalOptions,
    modules: &BTreeMap<&Path, FileDigests>,
) -> BTreeSet<PathBuf> {
    let mut files: BTreeSet<_> = modules.keys().flat_map(|dir| files_in(dir)).collect();
    for dir in [&project.boundary].into_iter().chain(&setup.settings.rules) {
        // Plans read ignored and linked files like any other.
        let mut walk = ignore::WalkBuilder::new(dir);
        walk.standard_filters(false).follow_links(true);
        walk.filter_entry(|entry| !walk::NEVER_ENTERED.iter().any(|name| entry.file_name() == *name));
        files.extend(walk.build().flatten().map(ignore::DirEntry::into_path).filter(|path| path.is_file()));
    }
    files.retain(|path| !(is_own(path) && path.parent().is_some_and(|dir| modules.contains_key(dir))));
    // A record outside the modules only lists how far they have come.
    files.retain(|path| !path.ends_with(record::FILE_NAME));
    // A local state is an input of its own root only.
    files.retain(|path| !path.file_name().unwrap_or_default().to_string_lossy().contains(".tfstate"));
    files
}

fn files_in(dir: &Path) -> impl Iterator<Item = PathBuf> {
    walk::list(dir).into_iter().flatten().map(|entry| entry.path()).filter(|path| path.is_file())
}

/// Whether the next `init` may download other code for the call than the last one did.
fn is_unpinned(call: &Call) -> bool {
    let is_release = |name: &str| semver::Version::parse(name.trim_start_matches(['=', ' ', 'v'])).is_ok();
    let is_commit = |name: &str| name.len() >= 40 && name.bytes().all(|byte| byte.is_ascii_hexdigit());
    let reference = call.source.split(['?', '&']).find_map(|option| option.strip_prefix("ref="));
    call.target.is_none()
        && !call.version.as_deref().or(reference).is_some_and(|name| is_release(name) || is_commit(name))
}

/// Whether the block reads files, which may be another module's.
fn reads_files(item: &Item) -> bool {
    let is_reader = |name: &str| name.starts_with("file") || name == "templatefile";
    item.name() == "data" && item.as_block().is_some_and(|block| block.label(0).ends_with("file"))
        || item.values().flat_map(Expr::nodes).filter_map(Expr::function_name).any(is_reader)
}

/// Whether only the module in the file's directory, and its callers, can be affected by it.
fn is_own(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name == lockfile::LOCK_FILE
        || name.starts_with("tfhop-")
        || matches!(walk::role(&name), Some(FileRole::Configuration | FileRole::Variables | FileRole::Test))
}

/// Secrets go in, so the digest has to be one that cannot be reversed.
fn digest(value: impl Hash) -> String {
    struct Sha256Hasher(Sha256);
    impl Hasher for Sha256Hasher {
        fn write(&mut self, bytes: &[u8]) {
            self.0.update(bytes);
        }

        fn finish(&self) -> u64 {
            self.0.clone().finalize().iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
        }
    }
    let mut hasher = Sha256Hasher(Sha256::new());
    value.hash(&mut hasher);
    hex(&hasher.0.finalize())
}
