//! A temporary directory to write a configuration into and run tfhop in. The real tests build on it too.
#![allow(dead_code, reason = "each of the two test binaries uses a part")]

pub mod acme;
pub mod reports;
pub mod samples;
pub mod server;
pub mod toy;

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

pub struct Sandbox {
    _temp: tempfile::TempDir,
    dir: PathBuf,
    env: BTreeMap<OsString, OsString>,
}

/// The user's own settings and credentials must not reach a test.
const FOREIGN_PREFIXES: [&str; 10] =
    ["TF_", "TG_", "TERRAGRUNT_", "TOFU_", "TFHOP_", "AWS_", "ARM_", "GOOGLE_", "KUBE", "HELM_"];

impl Sandbox {
    pub fn new() -> Self {
        let temp = tempfile::tempdir().unwrap();
        let base = dunce::canonicalize(temp.path()).unwrap();
        let (dir, home) = (base.join("work"), base.join("home"));
        fs::create_dir(&dir).unwrap();
        fs::create_dir(&home).unwrap();
        let mut sandbox = Self { _temp: temp, dir, env: BTreeMap::new() };
        sandbox.set_env("HOME", &home).set_env("XDG_CACHE_HOME", home.join(".cache")).set_env("NO_COLOR", "1");
        // Nothing listens there, so no HTTP client gets beyond loopback.
        sandbox.set_env("HTTP_PROXY", "http://127.0.0.1:1").set_env("HTTPS_PROXY", "http://127.0.0.1:1");
        sandbox.set_env("NO_PROXY", "127.0.0.1,localhost");
        sandbox
    }

    pub fn with_files(files: &[(&str, &str)]) -> Self {
        let sandbox = Self::new();
        for (name, text) in files {
            sandbox.write(name, text);
        }
        sandbox
    }

    /// The working directory of every command.
    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.join(name)
    }

    /// A path beside the working directory, for what must not be part of the configuration.
    pub fn outside(&self, name: &str) -> PathBuf {
        self.dir.with_file_name(name)
    }

    pub fn set_env(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> &mut Self {
        self.env.insert(name.as_ref().to_owned(), value.as_ref().to_owned());
        self
    }

    /// A variable that [`Self::set_env`] has set.
    pub fn env(&self, name: &str) -> OsString {
        self.env[OsStr::new(name)].clone()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    #[track_caller]
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    #[track_caller]
    pub fn replace(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{name} does not hold {old:?}:\n{text}");
        self.write(name, text.replace(old, new));
    }

    pub fn exists(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    /// Copies the content of `source`, a directory of this repository, to `name`.
    pub fn copy_in(&self, source: &str, name: &str) {
        for (file, bytes) in files_under(&repository().join(source)) {
            self.write(&format!("{name}/{file}"), bytes);
        }
    }

    /// Every file but those in `.tfhop` and `.terraform`, by relative name.
    pub fn files(&self) -> BTreeMap<String, Vec<u8>> {
        files_under(&self.dir)
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        for (name, _) in std::env::vars_os() {
            let text = name.to_string_lossy().to_uppercase();
            if text == "CI" || text.ends_with("_PROXY") || FOREIGN_PREFIXES.iter().any(|start| text.starts_with(start))
            {
                command.env_remove(name);
            }
        }
        command.envs(&self.env).current_dir(&self.dir).stdin(Stdio::null());
        command
    }

    pub fn tfhop_command(&self, args: &[&str]) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_tfhop"));
        command.args(args);
        command
    }

    pub fn tfhop(&self, args: &[&str]) -> Run {
        Run::of(&mut self.tfhop_command(args))
    }
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn files_under(dir: &Path) -> BTreeMap<String, Vec<u8>> {
    let mut walk = ignore::WalkBuilder::new(dir);
    walk.standard_filters(false)
        .filter_entry(|entry| !matches!(entry.file_name().to_str(), Some(".tfhop" | ".terraform")));
    let paths = walk.build().map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let name = |path: &Path| path.strip_prefix(dir).unwrap().to_string_lossy().replace('\\', "/");
    paths.map(|path| (name(&path), fs::read(&path).unwrap())).collect()
}

/// A command that has ended.
#[derive(Debug)]
pub struct Run {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("{:?}: {error}", command.get_program()));
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.said());
        self
    }

    /// Looks in both streams, however the lines were wrapped.
    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let unwrapped = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(unwrapped(&self.said()).contains(&unwrapped(text)), "{text:?} is not in:\n{}", self.said());
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(!self.said().contains(text), "{text:?} is in:\n{}", self.said());
        self
    }

    pub fn said(&self) -> String {
        format!("{}{}", self.stdout, self.stderr)
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}:\n{}", self.said()))
    }
}
