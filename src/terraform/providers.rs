//! Installs providers so that each is downloaded once, even when several roots are rehearsed at the same time.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use semver::Version;
use serde_json::json;
use sha2::{Digest, Sha256};

use super::{Error, Flavor, Options, Scratch, Session, Terraform};
use crate::base::interrupt;
use crate::base::text::hex;
use crate::hcl::Document;
use crate::model::provider_address::type_of;
use crate::project::cli_config_file;
use crate::project::lockfile::{Entry, LOCK_FILE, LockFile};

/// The user's `.terraformrc` or `.tofurc`. Terraform reads it itself; tfhop only works around it.
fn cli_configuration(options: &Options, flavor: Flavor) -> Option<Document> {
    let programs: &[&str] = if flavor == Flavor::OpenTofu { &["tofu", "terraform"] } else { &["terraform"] };
    let path = cli_config_file::find(&|name| options.env_var(name).map(PathBuf::from), programs)?;
    Document::parse(&fs::read(path).ok()?).ok()
}

/// tfhop's provider cache. There is one for each CLI configuration, because two mirrors may hold different builds of
/// one version.
struct Cache {
    dir: PathBuf,
    /// The plugin cache directory. `None` if the user has their own, which Terraform finds by itself.
    plugins: Option<PathBuf>,
}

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
        let has_own = options.env_var("TF_PLUGIN_CACHE_DIR").is_some()
            || configuration.is_some_and(|document| document.body.get("plugin_cache_dir").is_some());
        Some(Self { dir, plugins: (!has_own).then_some(plugins) })
    }

    /// Waits for exclusive access, because Terraform's plugin cache is not safe for two writers.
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

    fn keep_new_hashes(&self, before: &LockFile, dir: &Path) {
        let is_new = |entry: &&Entry| before.get(&entry.address).is_some_and(|old| old.hashes.is_empty());
        for entry in LockFile::read(dir).unwrap_or_default().entries().filter(is_new) {
            // If this fails, the next root only has to download again.
            let _ = fs::write(self.hashes_file(entry), json!(entry.hashes).to_string());
        }
    }
}

impl Session {
    /// Runs `init` with this lock file. Providers come from the original root's `.terraform` or a cache if possible.
    pub fn init_cached(&self, lock: &LockFile) -> Result<(), Error> {
        let plugin_dirs = self.user_plugin_dirs();
        let Some(cache) = Cache::open(self).filter(|_| plugin_dirs.is_empty()) else {
            return self.init_with(lock, &plugin_dirs);
        };

        // Providers that are installed already are only read, so the cache need not be locked for them.
        if let Some(plugins) = &cache.plugins {
            let mut dirs = vec![self.options.data_dir(&self.cwd).join("providers"), plugins.clone()];
            dirs.retain(|dir| dir.is_dir());
            let is_installed = |entry: &Entry| {
                let package = Path::new(&entry.address).join(entry.version.to_string()).join(&self.terraform.platform);
                !entry.hashes.is_empty() && dirs.iter().any(|dir| dir.join(&package).is_dir())
            };
            let completed = cache.with_hashes(lock);
            if completed.entries().next().is_some() && completed.entries().all(is_installed) {
                match self.init_with(&completed, &dirs) {
                    Err(Error::Failed { output, .. }) if output.to_lowercase().contains("provider") => {}
                    result => return result,
                }
            }
        }

        let _guard = cache.lock()?;
        let mut cached = self.clone();
        if let Some(dir) = &cache.plugins {
            cached.options.env.insert("TF_PLUGIN_CACHE_DIR".into(), dir.display().to_string());
        }
        // Without this, a provider that has no hash is downloaded again, over the copy that another plan is running.
        let mut trusting = cached.clone();
        trusting.options.env.insert("TF_PLUGIN_CACHE_MAY_BREAK_DEPENDENCY_LOCK_FILE".into(), "true".into());
        match trusting.init_with(&cache.with_hashes(lock), &[]) {
            Err(Error::Failed { output, .. }) if output.contains("checksum") => cached.init_with(lock, &[]),
            result => result,
        }?;
        cache.keep_new_hashes(lock, &self.dir);
        Ok(())
    }

    fn init_with(&self, lock: &LockFile, plugin_dirs: &[PathBuf]) -> Result<(), Error> {
        let path = self.dir.join(LOCK_FILE);
        let _ = fs::remove_file(&path);
        fs::write(&path, lock.text()).map_err(Error::at(&path))?;
        let dirs: Vec<_> = plugin_dirs.iter().map(|dir| format!("-plugin-dir={}", dir.display())).collect();
        let _ = fs::remove_file(self.dir.join(&self.data_dir).join("plugin_path"));
        self.init(&dirs.iter().map(String::as_str).collect::<Vec<_>>())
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
        session.init_cached(&lock)?;
        session.provider_schemas()
    }
}
