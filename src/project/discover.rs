//! Finds the modules under a directory and those they call, and tells roots from reusable modules.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::call_graph::{Downloaded, LoadOptions, Module, ModuleId, Ownership, Project};
use super::lockfile::LOCK_FILE;
use super::module::{Reader, adopt_addresses, is_local_source};
use super::terragrunt::Estate;
use super::walk::{FileRole, role_of, visible_files};
use super::{manifest, roots};
use crate::base::paths::{relative, repository_root};

const MAX_MODULE_DEPTH: usize = 64;
/// The most calls below one module, where a shared module counts each time that it is called.
const MAX_MODULE_CALLS: usize = 100_000;

impl Project {
    pub fn load(dir: &Path, options: &LoadOptions) -> io::Result<Self> {
        let dir = dunce::canonicalize(dir)?;
        let boundary = repository_root(&dir);
        let mut visible = visible_files(&boundary, &dir, true)?;
        if visible.is_empty() {
            // A user who names an ignored directory wants it edited.
            visible = visible_files(&dir, &dir, true)?;
        }
        let reader = Reader {
            dir: &dir,
            boundary: &boundary,
            visible: &visible,
            exclude: options.exclude.as_ref(),
            code: options.code.as_ref(),
        };

        let with_role = |role| visible.iter().filter(move |path| role_of(path) == Some(role));
        let estate = Estate::read(&reader, &visible);
        let lent = estate.lent_files();
        let code = with_role(FileRole::Configuration).filter(|path| !lent.contains(path.as_path()));
        let dirs = code.filter(|path| !estate.is_generated(path)).filter_map(|path| path.parent());
        let dirs: BTreeSet<&Path> = dirs.chain(estate.dirs()).collect();
        let modules = dirs.par_iter().map(|dir| estate.module(&reader, dir)).collect::<io::Result<Vec<_>>>()?;
        let mut graph = Graph { ids: modules.iter().enumerate().map(|(id, m)| (m.dir.clone(), id)).collect(), modules };
        graph.link_local_calls(&reader, 0)?;
        graph.link_units();
        graph.mark_roots(options, &estate);
        if options.finds_outer_units && dir != boundary {
            graph.unmark_outer_sources(&boundary, options)?;
        }
        let unread_manifests = graph.link_downloaded_calls(&reader, options)?;
        graph.check_shape(&dir)?;

        // The variable files beside the code were read with it, ignored or not. This adds those in directories further
        // down.
        for path in with_role(FileRole::Variables) {
            let owner = path.ancestors().skip(1).find_map(|ancestor| graph.ids.get(ancestor));
            if let Some(module) = owner.map(|&id| &mut graph.modules[id]).filter(|m| Some(&*m.dir) != path.parent()) {
                module.variable_files.push(reader.file(path));
            }
        }
        with_role(FileRole::Test)
            .for_each(|path| super::test_files::attach(path, &reader, &mut graph.modules, &graph.ids));

        let (terragrunt_files, doubts) = estate.finish(|dir| graph.ids.get(dir).copied());
        Ok(Self {
            modules: graph.modules,
            terragrunt_files,
            doubts,
            unread_manifests,
            boundary,
            dir,
            named_roots: options.roots.clone(),
        })
    }

    /// The module in `dir` of a downloaded `package`, which comes first, and the local modules below it. They count as
    /// the user's own code, so that the rewriter says what it would do to them.
    pub fn of_download(package: &Path, dir: &Path) -> io::Result<Self> {
        let package = dunce::canonicalize(package)?;
        let reader = Reader { dir: &package, boundary: &package, visible: &BTreeSet::new(), exclude: None, code: None };
        let mut graph = Graph { modules: Vec::new(), ids: HashMap::new() };
        graph.find_or_read(&reader, dir, true)?.ok_or(io::ErrorKind::NotFound)?;
        graph.link_local_calls(&reader, 0)?;
        graph.check_shape(&package)?;
        for module in &mut graph.modules {
            (module.ownership, module.is_root) = (Ownership::Local, false);
            module.files.iter_mut().for_each(|file| file.editable = true);
        }
        let (terragrunt_files, doubts, unread_manifests, named_roots) = Default::default();
        Ok(Self {
            modules: graph.modules,
            terragrunt_files,
            doubts,
            unread_manifests,
            boundary: package.clone(),
            dir: package,
            named_roots,
        })
    }
}

struct Graph {
    modules: Vec<Module>,
    ids: HashMap<PathBuf, ModuleId>,
}

impl Graph {
    /// `None` if there is no such directory.
    fn find_or_read(&mut self, reader: &Reader, dir: &Path, remote: bool) -> io::Result<Option<ModuleId>> {
        let Some(dir) = dunce::canonicalize(dir).ok().filter(|dir| dir.is_dir()) else { return Ok(None) };
        if let Some(&id) = self.ids.get(&dir) {
            return Ok(Some(id));
        }
        self.modules.push(reader.module(&dir, remote)?);
        self.ids.insert(dir, self.modules.len() - 1);
        Ok(Some(self.modules.len() - 1))
    }

    fn link(&mut self, caller: ModuleId, call: usize, target: Option<ModuleId>) {
        self.modules[caller].calls[call].target = target;
        if let Some(target) = target {
            self.modules[target].callers.push((caller, call));
        }
    }

    /// Resolves the local calls of the modules from `id` on, including the modules that this finds.
    fn link_local_calls(&mut self, reader: &Reader, mut id: ModuleId) -> io::Result<()> {
        while id < self.modules.len() {
            for call in 0..self.modules[id].calls.len() {
                let module = &self.modules[id];
                if is_local_source(&module.calls[call].source) {
                    let source = module.calls[call].source.replace('\\', "/");
                    let target =
                        self.find_or_read(reader, &module.dir.join(source), module.ownership == Ownership::Remote)?;
                    self.link(id, call, target);
                }
            }
            id += 1;
        }
        Ok(())
    }

    /// Finds each unit's dependencies, and lets it and its source share their providers' addresses, as their files do.
    fn link_units(&mut self) {
        let units =
            self.modules.iter().enumerate().flat_map(|(id, m)| m.units.iter().map(move |u| (u.dir.clone(), id)));
        let ids: HashMap<_, _> = units.collect();
        for id in 0..self.modules.len() {
            for dependency in self.modules[id].units.iter_mut().flat_map(|unit| &mut unit.dependencies) {
                dependency.module = ids.get(&dependency.dir).copied();
            }
            let sources = self.modules[id].calls.iter().filter(|call| call.is_unit_source());
            for source in BTreeSet::from_iter(sources.filter_map(|call| call.target)) {
                let Ok([unit, source]) = self.modules.get_disjoint_mut([id, source]) else { continue };
                adopt_addresses(source, unit);
                adopt_addresses(unit, source);
            }
        }
    }

    fn mark_roots(&mut self, options: &LoadOptions, estate: &Estate) {
        let (sources, lenders) =
            (estate.sources(), HashSet::<_>::from_iter(estate.lent_files().into_iter().filter_map(Path::parent)));
        let served = HashSet::<_>::from_iter(estate.dirs());
        for id in 0..self.modules.len() {
            let module = &self.modules[id];
            let callers: Vec<_> = module.callers.iter().map(|&(caller, _)| &*self.modules[caller].dir).collect();
            let is_lender = lenders.contains(&*module.dir) && !module.dir.join(LOCK_FILE).exists();
            let is_root = match sources.contains(&*module.dir) || is_lender || served.contains(&*module.dir) {
                true => !module.units.is_empty() || roots::is_deployed_too(&module.dir, &options.roots),
                false => roots::is_root(module, &callers, &options.roots),
            };
            self.modules[id].is_root = module.ownership == Ownership::Local && is_root;
        }
    }

    /// A module that units elsewhere in the repository run is no root either. Looking for them takes a walk through the
    /// repository, so that is left out where every root has a lock file.
    fn unmark_outer_sources(&mut self, boundary: &Path, options: &LoadOptions) -> io::Result<()> {
        let is_open = |module: &Module| module.is_root && module.units.is_empty();
        if self.modules.iter().any(|module| is_open(module) && !module.dir.join(LOCK_FILE).exists()) {
            let visible = &visible_files(boundary, boundary, true)?;
            let estate = Estate::read(&Reader { dir: boundary, boundary, visible, exclude: None, code: None }, visible);
            let sources = estate.sources();
            for module in self.modules.iter_mut().filter(|module| is_open(module) && sources.contains(&*module.dir)) {
                module.is_root = roots::is_deployed_too(&module.dir, &options.roots);
            }
        }
        Ok(())
    }

    /// Follows remote calls into what `init` downloaded. Returns [`Project::unread_manifests`].
    fn link_downloaded_calls(
        &mut self,
        reader: &Reader,
        options: &LoadOptions,
    ) -> io::Result<BTreeMap<ModuleId, (String, String)>> {
        let mut unread = BTreeMap::new();
        let any_remote =
            self.modules.iter().flat_map(|module| &module.calls).any(|call| !is_local_source(&call.source));
        let entry_modules: Vec<ModuleId> =
            (0..self.modules.len()).filter(|&id| any_remote && self.modules[id].stands_alone()).collect();
        for entry_module in entry_modules {
            let dir = self.modules[entry_module].dir.clone();
            let from_environment = || std::env::var_os("TF_DATA_DIR").filter(|dir| !dir.is_empty()).map(PathBuf::from);
            let data_dir = options.data_dirs.get(&dir).cloned().or_else(from_environment);
            // Sorted by key, a call comes before those below it.
            let installed = manifest::installed(&dir.join(data_dir.unwrap_or_else(|| ".terraform".into())));
            let installed = installed.unwrap_or_else(|(path, why)| {
                unread.insert(entry_module, (relative(reader.dir, &path), why));
                BTreeMap::new()
            });
            let mut by_key = HashMap::from([("", entry_module)]);
            for (key, downloaded) in &installed {
                let (parent, name) = key.rsplit_once('.').unwrap_or(("", key));
                let Some(&caller) = by_key.get(parent) else { continue };
                let Some(call) = self.modules[caller].calls.iter().position(|call| call.name == name) else { continue };
                let declared = &mut self.modules[caller].calls[call];
                if !is_local_source(&declared.source) {
                    let (source, version) = (downloaded.source.clone(), downloaded.version());
                    declared.downloads.push(Downloaded { root: relative(reader.dir, &dir), source, version });
                    if declared.target.is_none() && declared.is_served_by(downloaded) {
                        declared.downloaded = downloaded.version();
                        let first_new = self.modules.len();
                        let target = self.find_or_read(reader, &dir.join(&downloaded.dir), true)?;
                        self.link(caller, call, target);
                        self.link_local_calls(reader, first_new)?;
                    }
                }
                by_key.extend(self.modules[caller].calls[call].target.map(|target| (key.as_str(), target)));
            }
        }
        Ok(unread)
    }

    fn check_shape(&self, base: &Path) -> io::Result<()> {
        let mut measured = vec![None; self.modules.len()];
        (0..self.modules.len()).try_for_each(|id| self.measure(base, &mut vec![id], &mut measured).map(drop))
    }

    /// The depth and the number of calls below the chain's last module.
    fn measure(
        &self,
        base: &Path,
        chain: &mut Vec<ModuleId>,
        measured: &mut [Option<(usize, usize)>],
    ) -> io::Result<(usize, usize)> {
        let id = chain[chain.len() - 1];
        if let Some(known) = measured[id] {
            return Ok(known);
        }
        let module = &self.modules[id];
        let (mut depth, mut calls) = (0, 0);
        for call in &module.calls {
            let Some(target) = call.target else { continue };
            let refuse = |why: String| {
                Err(io::Error::other(format!(
                    "{}:{}: module \"{}\" {why}",
                    module.files[call.file].name, call.line, call.name
                )))
            };
            if let Some(start) = chain.iter().position(|&above| above == target) {
                let names = chain[start..].iter().chain([&target]).map(|&id| relative(base, &self.modules[id].dir));
                return refuse(format!("closes a cycle of calls: {}", names.collect::<Vec<_>>().join(" → ")));
            }
            chain.push(target);
            let below = if chain.len() > MAX_MODULE_DEPTH {
                (MAX_MODULE_DEPTH, 0)
            } else {
                self.measure(base, chain, measured)?
            };
            chain.pop();
            (depth, calls) = (depth.max(below.0 + 1), calls + below.1 + 1);
            if depth > MAX_MODULE_DEPTH {
                return refuse(format!("nests modules more than {MAX_MODULE_DEPTH} deep, which is tfhop's limit"));
            }
            if calls > MAX_MODULE_CALLS {
                return refuse(format!("brings the calls below it to over {MAX_MODULE_CALLS}, which is tfhop's limit"));
            }
        }
        measured[id] = Some((depth, calls));
        Ok((depth, calls))
    }
}
