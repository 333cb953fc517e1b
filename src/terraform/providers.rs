//! `init`, such that each provider is downloaded once, also when roots are rehearsed side by side.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::{Error, Flavor, Options, Session};
use crate::base::interrupt;
use crate::hcl::Document;
use crate::project::lockfile::{Entry, LOCK_FILE, LockFile};

/// The user's `.terraformrc` or `.tofurc`. Terraform reads it itself; tfhop only works around it.
fn cli_configuration(options: &Options, flavor: Flavor) -> Option<Document> {
    let names: &[&str] = if flavor == Flavor::OpenTofu { &["tofu", "terraform"] } else { &["terraform"] };
    let at_home = names.iter().filter_map(|name| match options.env_var("APPDATA").filter(|_| cfg!(windows)) {
        Some(data) => Some(Path::new(&data).join(format!("{name}.rc"))),
        None => Some(Path::new(&options.env_var("HOME")?).join(format!(".{name}rc"))),
    });
    let mut paths = options.env_var("TF_CLI_CONFIG_FILE").map(PathBuf::from).into_iter().chain(at_home);
    Document::parse(&paths.find_map(|path| fs::read(path).ok())?).ok()
}

/// One for each CLI configuration, because two mirrors may hold different builds of one version.
struct Cache {
    dir: PathBuf,
    /// `None`: the user has a plugin cache, which Terraform finds by itself.
    plugins: Option<PathBuf>,
}

impl Cache {
    fn open(session: &Session) -> Option<Self> {
        let options = &session.options;
        let home = || Some(Path::new(&options.env_var("HOME")?).join(".cache"));
        let base = options.env_var("XDG_CACHE_HOME").or_else(|| options.env_var("LOCALAPPDATA"));
        let configuration = cli_configuration(options, session.terraform.flavor);
        let digest = Sha256::digest(configuration.as_ref().map_or("", Document::source));
        let name: String = digest.iter().take(6).map(|byte| format!("{byte:02x}")).collect();
        let dir = base.map(PathBuf::from).or_else(home)?.join("tfhop").join("providers").join(name);
        let plugins = dir.join("plugins");
        fs::create_dir_all(&plugins).ok()?;
        let has_own = options.env_var("TF_PLUGIN_CACHE_DIR").is_some()
            || configuration.is_some_and(|document| document.body.get("plugin_cache_dir").is_some());
        Some(Self { dir, plugins: (!has_own).then_some(plugins) })
    }

    /// Terraform's plugin cache is not safe for two writers.
    fn lock(&self) -> Result<Option<File>, Error> {
        let Ok(file) = File::create(self.dir.with_file_name("lock")) else { return Ok(None) };
        while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
            interrupt::check()?;
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(Some(file))
    }

    fn hashes_file(&self, entry: &Entry) -> PathBuf {
        self.dir.join(format!("{}@{}", entry.address.replace(['/', '\\', ':'], "_"), entry.version))
    }

    /// A download yields the hashes of every platform, and a copy from the cache only its own; so they are kept.
    fn complete(&self, lock: &LockFile) -> LockFile {
        let mut completed = lock.clone();
        for entry in lock.entries().filter(|entry| entry.hashes.is_empty()) {
            let kept = fs::read(self.hashes_file(entry)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
            completed.set(Entry { hashes: kept.unwrap_or_default(), ..entry.clone() });
        }
        completed
    }

    fn keep_new_hashes(&self, before: &LockFile, dir: &Path) {
        let is_new = |entry: &&Entry| before.get(&entry.address).is_some_and(|old| old.hashes.is_empty());
        for entry in LockFile::read(dir).unwrap_or_default().entries().filter(is_new) {
            // Without them the next root only downloads again.
            let _ = fs::write(self.hashes_file(entry), serde_json::json!(entry.hashes).to_string());
        }
    }
}

impl Session {
    /// `init` with this lock file. Providers come from the original root's `.terraform` or a cache where they can.
    pub fn init_cached(&self, lock: &LockFile) -> Result<(), Error> {
        init(self, lock)
    }
}

fn init(session: &Session, lock: &LockFile) -> Result<(), Error> {
    let run = |session: &Session, lock: &LockFile, plugin_dirs: &[PathBuf]| {
        let path = session.dir.join(LOCK_FILE);
        let _ = fs::remove_file(&path);
        fs::write(&path, lock.text()).map_err(Error::at(&path))?;
        let dirs: Vec<_> = plugin_dirs.iter().map(|dir| format!("-plugin-dir={}", dir.display())).collect();
        let _ = fs::remove_file(session.dir.join(&session.data_dir).join("plugin_path"));
        session.init(&dirs.iter().map(String::as_str).collect::<Vec<_>>())
    };
    let own_dirs = own_plugin_dirs(session);
    let Some(cache) = Cache::open(session).filter(|_| own_dirs.is_empty()) else {
        return run(session, lock, &own_dirs);
    };

    // What is on this machine already is only read, so that needs no turn.
    if let Some(plugins) = &cache.plugins {
        let dirs = [session.options.data_dir(&session.cwd).join("providers"), plugins.clone()];
        let is_at_hand = |entry: &Entry| {
            let package = Path::new(&entry.address).join(entry.version.to_string()).join(&session.terraform.platform);
            !entry.hashes.is_empty() && dirs.iter().any(|dir| dir.join(&package).is_dir())
        };
        let completed = cache.complete(lock);
        if completed.entries().next().is_some() && completed.entries().all(is_at_hand) {
            match run(session, &completed, &dirs.into_iter().filter(|dir| dir.is_dir()).collect::<Vec<_>>()) {
                Err(Error::Failed { output, .. }) if output.to_lowercase().contains("provider") => {}
                result => return result,
            }
        }
    }

    let _turn = cache.lock()?;
    let mut cached = session.clone();
    cached
        .options
        .env
        .extend(cache.plugins.iter().map(|dir| ("TF_PLUGIN_CACHE_DIR".into(), dir.display().to_string())));
    // Otherwise a provider without a hash is downloaded again, over the copy that another plan is running.
    let mut trusting = cached.clone();
    trusting.options.env.insert("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE".into(), "true".into());
    match run(&trusting, &cache.complete(lock), &[]) {
        Err(Error::Failed { output, .. }) if output.contains("checksum") => run(&cached, lock, &[]),
        result => result,
    }?;
    cache.keep_new_hashes(lock, &session.dir);
    Ok(())
}

/// From `-plugin-dir`, which `init` remembers.
fn own_plugin_dirs(session: &Session) -> Vec<PathBuf> {
    let mut dirs: Vec<String> =
        session.options.inherited("init", &["plugin-dir"]).into_iter().map(|(_, d)| d).collect();
    if dirs.is_empty() {
        let remembered = fs::read(session.options.data_dir(&session.cwd).join("plugin_path")).unwrap_or_default();
        dirs = serde_json::from_slice(&remembered).unwrap_or_default();
    }
    dirs.iter().map(|dir| session.cwd.join(dir)).collect()
}
