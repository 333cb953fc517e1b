//! Installs providers so that each is downloaded once, even when several roots are rehearsed at the same time.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use semver::Version;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Error, Flavor, Options, Scratch, Session, Terraform};
use crate::base::interrupt;
use crate::base::text::{decode_lossy, hex};
use crate::hcl::Document;
use crate::model::provider_address::type_of;
use crate::project::cli_config_file;
use crate::project::lockfile::{Entry, LOCK_FILE, LockFile};

/// The user's `.terraformrc` or `.tofurc`. Terraform reads it itself; tfhop only works around it.
fn cli_configuration(options: &Options, flavor: Flavor) -> Option<Document> {
    let programs: &[&str] = if flavor == Flavor::OpenTofu { &["tofu", "terraform"] } else { &["terraform"] };
    let path = cli_config_file::find(&|name| options.env_var(name).map(PathBuf::from), programs)?;
    cli_config_file::parse(&decode_lossy(&fs::read(path).ok()?)).ok()
}

/// tfhop's provider cache. There is one for each CLI configuration, because two mirrors may hold different builds of
/// one version.
struct Cache {
    dir: PathBuf,
    /// The plugin cache directory.
    plugins: PathBuf,
    /// It is the user's own, which Terraform finds by itself.
    is_users: bool,
}

/// The packages that an `init` of this run has checked, each with the hashes that it was checked against. Terraform
/// reads a package up to four times for that, and it may be a gigabyte.
static CHECKED: Mutex<Vec<(PathBuf, Vec<String>)>> = Mutex::new(Vec::new());

/// Without this, a provider that has no hash is installed again, over the cache's copy that another plan is running.
const TRUST_CACHE: (&str, &str) = ("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE", "true");

impl Cache {
    fn open(session: &Session) -> Option<Self> {
        let options = &session.options;
        let home = || Some(Path::new(&options.env_var("HOME")?).join(".cache"));
        let base = options.env_var("XDG_CACHE_HOME").or_else(|| options.env_var("LOCALAPPDATA"));
        let configuration = cli_configuration(options, session.terraform.flavor);
        let digest = Sha256::digest(configuration.as_ref().map_or("", Document::source));
        let name: String = hex(&digest[..6]);
        let dir = base.map(PathBuf::from).or_else(home)?.join("tfhop").join("providers").join(name);
        let plugins = dir.join("plugins");
        fs::create_dir_all(&plugins).ok()?;
        let configured = || Some(configuration?.body.value("plugin_cache_dir")?.as_string().unwrap_or_default());
        let users = options.env_var("TF_PLUGIN_CACHE_DIR").or_else(configured);
        Some(Self { dir, is_users: users.is_some(), plugins: users.map_or(plugins, |dir| session.cwd.join(dir)) })
    }

    /// Waits for exclusive access, because Terraform's plugin cache is not safe for two writers. Gives up at
    /// `deadline`.
    fn lock(&self, deadline: Instant) -> Result<Option<File>, Error> {
        let Ok(file) = File::create(self.dir.with_file_name("lock")) else { return Ok(None) };
        while matches!(file.try_lock(), Err(TryLockError::WouldBlock)) && Instant::now() < deadline {
            interrupt::check()?;
            std::thread::sleep(Duration::from_millis(50));
        }
        Ok(Some(file))
    }

    fn hashes_file(&self, entry: &Entry) -> PathBuf {
        self.dir.join(format!("{}@{}", entry.address.replace(['/', '\\', ':'], "_"), entry.version))
    }

    /// Fills in missing hashes from earlier downloads. A download yields the hashes of every platform, but a copy from
    /// the cache yields only its own.
    fn with_hashes(&self, lock: &LockFile) -> LockFile {
        let mut completed = lock.clone();
        for entry in lock.entries().filter(|entry| entry.hashes.is_empty()) {
            let kept = fs::read(self.hashes_file(entry)).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
            completed.set(Entry { hashes: kept.unwrap_or_default(), ..entry.clone() });
        }
        completed
    }

    fn keep_new_hashes(&self, before: &LockFile, after: &LockFile) {
        let is_new = |entry: &&Entry| before.get(&entry.address).is_some_and(|old| old.hashes.is_empty());
        for entry in after.entries().filter(is_new) {
            // If this fails, the next root only has to download again.
            let _ = fs::write(self.hashes_file(entry), json!(entry.hashes).to_string());
        }
    }
}

fn without_hashes(lock: &LockFile) -> LockFile {
    let mut bare = lock.clone();
    lock.entries().for_each(|entry| bare.set(Entry { hashes: Vec::new(), ..entry.clone() }));
    bare
}

/// One `init`, which may take several attempts.
struct Installer<'a> {
    session: &'a Session,
    flags: &'a [&'a str],
    deadline: Instant,
}

impl Installer<'_> {
    fn install(&self, lock: &LockFile) -> Result<LockFile, Error> {
        let plugin_dirs = self.session.user_plugin_dirs();
        let Some(cache) = Cache::open(self.session).filter(|_| plugin_dirs.is_empty()) else {
            return self.init(lock, &plugin_dirs, &[]);
        };
        if let Some(completed) = self.link_installed(&cache, &cache.with_hashes(lock))? {
            return Ok(completed);
        }

        let _guard = cache.lock(self.deadline)?;
        let plugins = cache.plugins.display().to_string();
        let cached = Vec::from_iter((!cache.is_users).then_some(("TF_PLUGIN_CACHE_DIR", plugins.as_str())));
        let trusting = [&cached[..], &[TRUST_CACHE]].concat();
        let completed = match self.init(&cache.with_hashes(lock), &[], &trusting) {
            Err(Error::Failed { output, .. }) if output.contains("checksum") => self.init(lock, &[], &cached),
            result => result,
        }?;
        cache.keep_new_hashes(lock, &completed);
        Ok(completed)
    }

    /// Uses the providers that are installed already, which needs no lock on the cache. `None` if they do not suffice.
    fn link_installed(&self, cache: &Cache, lock: &LockFile) -> Result<Option<LockFile>, Error> {
        let Session { options, cwd, terraform, .. } = self.session;
        let mut dirs = vec![options.data_dir(cwd).join("providers"), cache.plugins.clone()];
        dirs.retain(|dir| dir.is_dir());
        let package = |dirs: &[PathBuf], entry: &Entry| {
            let name = Path::new(&entry.address).join(entry.version.to_string()).join(&terraform.platform);
            let path = dirs.iter().find_map(|dir| dunce::canonicalize(dir.join(&name)).ok())?;
            (!entry.hashes.is_empty()).then(|| (path, entry.hashes.clone()))
        };
        let found = lock.entries().map(|entry| package(&dirs, entry)).collect::<Option<Vec<_>>>();
        let Some(found) = found.filter(|all| !all.is_empty()) else { return Ok(None) };
        // `init` passes over an entry that the code does not need, and may prefer the plugin cache's copy.
        let own = [self.session.dir.join(&self.session.data_dir).join("providers")];
        let installed = || Vec::from_iter(lock.entries().filter_map(|entry| package(&own, entry)));
        let checked = || CHECKED.lock().unwrap_or_else(PoisonError::into_inner);
        let are_checked = |packages: &[_]| packages.iter().all(|package| checked().contains(package));

        let quick = are_checked(&found).then(|| self.init(&without_hashes(lock), &dirs, &[TRUST_CACHE]));
        let quick = quick.filter(|result| result.is_err() || are_checked(&installed()));
        let mut completed = match quick.unwrap_or_else(|| self.init(lock, &dirs, &[])) {
            Err(Error::Failed { output, .. }) if output.to_lowercase().contains("provider") => return Ok(None),
            result => result?,
        };
        checked().extend(installed());
        for given in lock.entries() {
            let Some(entry) = completed.get(&given.address) else { continue };
            let hashes = Vec::from_iter(BTreeSet::from_iter(entry.hashes.iter().chain(&given.hashes).cloned()));
            completed.set(Entry { hashes, ..entry.clone() });
        }
        Ok(Some(completed))
    }

    fn init(&self, lock: &LockFile, plugin_dirs: &[PathBuf], env: &[(&str, &str)]) -> Result<LockFile, Error> {
        let mut session = self.session.clone();
        let timed_out = || Error::TimedOut {
            command: format!("{} init", self.session.terraform.name()),
            seconds: self.session.options.timeout.as_secs(),
        };
        session.options.timeout = self.deadline.checked_duration_since(Instant::now()).ok_or_else(timed_out)?;
        session.options.env.extend(env.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())));
        session.write_lock(lock)?;
        let dirs: Vec<_> = plugin_dirs.iter().map(|dir| format!("-plugin-dir={}", dir.display())).collect();
        let _ = fs::remove_file(session.dir.join(&session.data_dir).join("plugin_path"));
        match session.init(&Vec::from_iter(dirs.iter().map(String::as_str).chain(self.flags.iter().copied()))) {
            Err(Error::TimedOut { .. }) => Err(timed_out()),
            result => result.map(|()| LockFile::read(&session.dir).unwrap_or_default()),
        }
    }
}

impl Session {
    /// Runs `init` with this lock file and these `flags`, and returns the lock file that it leaves. Providers come from
    /// the original root's `.terraform` or a cache if possible.
    pub fn init_cached(&self, lock: &LockFile, flags: &[&str]) -> Result<LockFile, Error> {
        // The limit is for the whole, so that a wait for another `init` that hangs does not add to it.
        let installer = Installer { session: self, flags, deadline: Instant::now() + self.options.timeout };
        let completed = installer.install(lock)?;
        // The packages are checked now. With hashes in the lock file, each later command would read them all again.
        self.write_lock(&without_hashes(&completed))?;
        Ok(completed)
    }

    fn write_lock(&self, lock: &LockFile) -> Result<(), Error> {
        let path = self.dir.join(LOCK_FILE);
        let _ = fs::remove_file(&path);
        fs::write(&path, lock.text()).map_err(Error::at(&path))
    }

    /// The user's `-plugin-dir` directories: those in `TF_CLI_ARGS`, or else those that their last `init` stored.
    fn user_plugin_dirs(&self) -> Vec<PathBuf> {
        let mut dirs = Vec::from_iter(self.options.inherited("init", &["plugin-dir"]).into_iter().map(|(_, dir)| dir));
        if dirs.is_empty() {
            let stored = fs::read(self.options.data_dir(&self.cwd).join("plugin_path")).unwrap_or_default();
            dirs = serde_json::from_slice(&stored).unwrap_or_default();
        }
        dirs.iter().map(|dir| self.cwd.join(dir)).collect()
    }
}

impl Terraform {
    /// Installs one version of one provider, such as `hashicorp/random`, and returns the JSON of `providers schema`.
    pub fn provider_schema(&self, options: &Options, source: &str, version: &Version) -> Result<Vec<u8>, Error> {
        let (scratch, name) = (Scratch::new()?, type_of(source));
        let required = json!({ name: { "source": source, "version": version } });
        scratch.write("main.tf.json", json!({ "terraform": { "required_providers": required } }).to_string())?;
        let session = Session::new(self, options, &format!("{name} {version}"), scratch.path());
        let has_host = source.split('/').count() > 2;
        let address = if has_host { source.to_owned() } else { format!("{}/{source}", self.registry()) }.to_lowercase();
        let mut lock = LockFile::default();
        lock.set(Entry { address, version: version.clone(), constraints: None, hashes: Vec::new() });
        session.init_cached(&lock, &[])?;
        session.provider_schemas()
    }
}
