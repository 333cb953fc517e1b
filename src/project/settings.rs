//! `tfhop.toml`: what a repository wants of every run, and how each of its roots is planned.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobBuilder, GlobMatcher, GlobSet};
use serde::Deserialize;

use super::call_graph::{NamedRoots, Naming};
use crate::base::error::{Error, Result};
use crate::base::paths::{relative, repository_root};

pub const FILE_NAME: &str = "tfhop.toml";
const FORMAT: i64 = 1;
const WORKSPACE_PLACEHOLDER: &str = "{workspace}";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub struct Settings {
    /// The directory of the file, or of the run if there is none. Canonical.
    #[serde(skip)]
    pub dir: PathBuf,
    #[serde(rename = "format")]
    _format: Option<i64>,
    /// Globs, relative to `dir`.
    pub exclude: Vec<String>,
    pub only: Vec<String>,
    pub skip: Vec<String>,
    pub required_only: bool,
    pub adopt_defaults: bool,
    pub strict: bool,
    /// Directories of rule packs; absolute once loaded.
    pub rules: Vec<PathBuf>,
    /// The platforms to get lock file hashes for, such as `linux_amd64`.
    pub platforms: Vec<String>,
    pub jobs: Option<std::num::NonZeroUsize>,
    /// The binary for roots that name none.
    pub terraform: Option<PathBuf>,
    #[serde(rename = "root")]
    pub roots: Vec<RootSettings>,
    #[serde(rename = "accept")]
    pub accepted: Vec<Accepted>,
}

/// One way to deploy the roots that `path` matches. A root may have several.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RootSettings {
    pub path: Pattern,
    pub name: Option<String>,
    #[serde(default)]
    pub var_files: Vec<String>,
    #[serde(default)]
    pub vars: BTreeMap<String, String>,
    #[serde(default)]
    pub workspaces: Vec<String>,
    #[serde(default)]
    pub backend_config: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default)]
    pub wrapper: Vec<String>,
    pub terraform: Option<PathBuf>,
}

/// A plan difference that the team has looked at and accepts.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accepted {
    /// Every root, if absent.
    pub root: Option<Pattern>,
    pub address: String,
    pub path: String,
    pub reason: String,
}

/// A glob over directories, relative to the settings file.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(GlobMatcher);

/// What the command line says about every root. It is applied after the settings, so it wins.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub var_files: Vec<PathBuf>,
    /// `NAME=VALUE`.
    pub vars: Vec<String>,
    pub backend_config: Vec<String>,
    pub workspaces: Vec<String>,
    pub terraform: Option<PathBuf>,
    /// The time limit for each Terraform command.
    pub timeout: Option<std::time::Duration>,
}

/// Everything needed to plan one root against one state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Deployment {
    /// Tells the settings entries of one root apart.
    pub name: Option<String>,
    /// `None` stands for the workspace that is selected in the root.
    pub workspace: Option<String>,
    /// Absolute paths.
    pub var_files: Vec<PathBuf>,
    /// `NAME=VALUE`.
    pub vars: Vec<String>,
    /// `KEY=VALUE`, or an absolute path.
    pub backend_config: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// A command that the Terraform command line is appended to, such as `aws-vault exec prod --`.
    pub wrapper: Vec<String>,
    /// Absolute, or a name to look up on PATH. `None`: `terraform`, else `tofu`.
    pub terraform: Option<PathBuf>,
    /// The directory in which Terragrunt runs it, if it is a unit.
    pub unit: Option<PathBuf>,
    /// The unit's plain inputs, as `NAME=VALUE`. Terragrunt passes them itself.
    pub inputs: Vec<String>,
}

impl TryFrom<String> for Pattern {
    type Error = globset::Error;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let text = text.trim_start_matches("./").trim_end_matches('/');
        let glob = GlobBuilder::new(if text.is_empty() { "." } else { text }).literal_separator(true).build()?;
        Ok(Self(glob.compile_matcher()))
    }
}

impl Deployment {
    /// How reports name this deployment of `root`: `envs/app`, or `envs/app (eu, prod)`.
    pub fn label(&self, root: &str) -> String {
        // A stack's unit is named by its path.
        let name = self.name.as_ref().filter(|name| self.unit.is_none() || *name != root);
        let details: Vec<_> = name.into_iter().chain(&self.workspace).map(String::as_str).collect();
        if details.is_empty() { root.to_owned() } else { format!("{root} ({})", details.join(", ")) }
    }
}

impl Settings {
    /// Reads the nearest file in `dir` or, within its repository, above it.
    pub fn load(dir: &Path) -> Result<Self> {
        let dir = dunce::canonicalize(dir).map_err(|error| Error::io("open", dir, error))?;
        if !dir.is_dir() {
            return Err(Error::new(format!("{} is not a directory", dir.display()))
                .hint("Name the directory that holds the configuration."));
        }
        let repository = repository_root(&dir);
        let Some(home) =
            dir.ancestors().find(|above| above.starts_with(&repository) && above.join(FILE_NAME).is_file())
        else {
            return Ok(Self { dir, ..Self::default() });
        };
        let path = home.join(FILE_NAME);
        let bytes = crate::base::file::read(&path).map_err(|error| Error::io("read", &path, error))?;
        let text = crate::base::text::decode(&bytes).ok_or_else(|| Error::io("read", &path, "it is not UTF-8 text"))?;
        Self::parse(&text, home)
    }

    fn parse(text: &str, dir: &Path) -> Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: Option<i64>,
        }
        let file = dir.join(FILE_NAME);
        // The parser's own display quotes the line, which may hold a secret.
        let located = |error: toml::de::Error| {
            let line = text.bytes().take(error.span().map_or(0, |span| span.start)).filter(|&b| b == b'\n').count();
            Error::at(file.display(), line + 1, without_value(error.message()))
        };
        if let Some(format) = toml::from_str::<Header>(text).map_err(located)?.format.filter(|&f| f != FORMAT) {
            return Err(Error::new(format!("{} has format {format}; this tfhop reads {FORMAT}", file.display()))
                .hint("Install a newer tfhop."));
        }
        let mut settings = Self { dir: dir.to_owned(), ..toml::from_str(text).map_err(located)? };
        if let Some(bare) = settings.accepted.iter().find(|accepted| accepted.reason.trim().is_empty()) {
            return Err(Error::new(format!("{}: the [[accept]] for {} gives no reason", file.display(), bare.address)));
        }
        for rules in &mut settings.rules {
            *rules = dir.join(&*rules);
        }
        Ok(settings)
    }

    /// The directories that `[[root]]` entries match.
    pub fn root_dirs(&self) -> Result<NamedRoots> {
        let mut named = NamedRoots::new();
        for root in &self.roots {
            let text = root.path.0.glob().glob();
            let is_literal = |part: &&str| !part.contains(['*', '?', '[', '{']);
            let start = text.split('/').take_while(is_literal).fold(self.dir.clone(), |dir, part| dir.join(part));
            let depth = text.split('/').skip_while(is_literal).count();
            let walk = ignore::WalkBuilder::new(start).max_depth((!text.contains("**")).then_some(depth)).build();
            let dirs = walk.flatten().filter(|entry| entry.path().is_dir() && self.matches(&root.path, entry.path()));
            let found: Vec<_> = dirs.filter_map(|entry| dunce::canonicalize(entry.path()).ok()).collect();
            if found.is_empty() {
                let file = self.dir.join(FILE_NAME);
                return Err(Error::new(format!("{}: the [[root]] path `{text}` matches no directory", file.display())));
            }
            let naming = if depth == 0 { Naming::Exact } else { Naming::Glob };
            for dir in found {
                named.entry(dir).and_modify(|known| *known = naming.max(*known)).or_insert(naming);
            }
        }
        Ok(named)
    }

    /// The ways that the root in `dir` is deployed; at least one.
    pub fn deployments(&self, dir: &Path, overrides: &Overrides) -> Vec<Deployment> {
        let mut entries: Vec<_> = self.roots.iter().filter(|root| self.matches(&root.path, dir)).map(Some).collect();
        if entries.is_empty() {
            entries.push(None);
        }
        let mut deployments = Vec::new();
        for (index, &entry) in entries.iter().enumerate() {
            let named = match entry {
                Some(entry) if overrides.workspaces.is_empty() => &entry.workspaces,
                _ => &overrides.workspaces,
            };
            for workspace in named.iter().map(Some).chain(named.is_empty().then_some(None)) {
                let mut deployment = self.deployment(dir, entry, workspace.cloned(), overrides);
                if entries.len() > 1 {
                    deployment.name.get_or_insert_with(|| format!("#{}", index + 1));
                }
                deployments.push(deployment);
            }
        }
        deployments
    }

    fn deployment(
        &self,
        dir: &Path,
        entry: Option<&RootSettings>,
        workspace: Option<String>,
        overrides: &Overrides,
    ) -> Deployment {
        let fill = |text: &String| text.replace(WORKSPACE_PLACEHOLDER, workspace.as_deref().unwrap_or("default"));
        let backend = |setting: String, locate: &dyn Fn(&Path) -> PathBuf| {
            if setting.contains('=') { setting } else { locate(Path::new(&setting)).to_string_lossy().into_owned() }
        };
        // A file that the command line names is looked for in the working directory first, and then in each root.
        let given =
            |path: &Path| std::path::absolute(path).ok().filter(|p| p.exists()).unwrap_or_else(|| dir.join(path));
        let mut deployment = Deployment::default();
        if let Some(entry) = entry {
            deployment = Deployment {
                name: entry.name.clone(),
                var_files: entry.var_files.iter().map(|file| dir.join(fill(file))).collect(),
                vars: entry.vars.iter().map(|(name, value)| format!("{name}={}", fill(value))).collect(),
                backend_config: entry.backend_config.iter().map(|s| backend(fill(s), &|p| dir.join(p))).collect(),
                env: entry.env.iter().map(|(name, value)| (name.clone(), fill(value))).collect(),
                wrapper: entry.wrapper.iter().map(fill).collect(),
                ..deployment
            };
            if let Some(command) = deployment.wrapper.first_mut() {
                *command = program(&self.dir, Path::new(command)).to_string_lossy().into_owned();
            }
        }
        deployment.var_files.extend(overrides.var_files.iter().map(|file| given(file)));
        deployment.vars.extend_from_slice(&overrides.vars);
        deployment.backend_config.extend(overrides.backend_config.iter().map(|s| backend(s.clone(), &given)));
        let configured = entry.and_then(|entry| entry.terraform.as_ref()).or(self.terraform.as_ref());
        deployment.terraform = match &overrides.terraform {
            Some(path) => Some(program(&std::env::current_dir().unwrap_or_default(), path)),
            None => configured.map(|path| program(&self.dir, path)),
        };
        Deployment { workspace, ..deployment }
    }

    /// The differences that are accepted in the root in `dir`.
    pub fn accepted_in(&self, dir: &Path) -> Vec<&Accepted> {
        self.accepted.iter().filter(|a| a.root.as_ref().is_none_or(|root| self.matches(root, dir))).collect()
    }

    /// The file's and the command line's exclusions, as globs over paths relative to `dir`, the run's directory.
    /// Excluding a directory excludes what is in it, and a bare name matches at any depth.
    pub fn exclusions(&self, dir: &Path, given: &[String]) -> Result<Option<GlobSet>> {
        let tidy = |glob: &String| match glob.trim_start_matches("./").trim_end_matches('/') {
            name if !name.contains('/') && !glob.starts_with("./") => format!("**/{name}"),
            path => path.trim_start_matches('/').to_owned(),
        };
        let mut patterns: Vec<_> = given.iter().map(tidy).collect();
        let below = relative(&self.dir, dir);
        let below: Vec<_> = below.split('/').filter(|part| *part != ".").collect();
        for pattern in self.exclude.iter().map(tidy) {
            // Seen from `dir`, a pattern may have to climb up to the file's directory before it comes down again.
            let mut parts = pattern.split('/').peekable();
            for level in 0..=below.len() {
                let rest: Vec<_> = std::iter::repeat_n("..", below.len() - level).chain(parts.clone()).collect();
                patterns.push(if rest.is_empty() { "**".to_owned() } else { rest.join("/") });
                let Some((part, name)) = parts.peek().zip(below.get(level)) else { continue };
                if *part != "**" {
                    if !Glob::new(part).is_ok_and(|glob| glob.compile_matcher().is_match(name)) {
                        break;
                    }
                    parts.next();
                }
            }
        }
        globs(patterns.iter().flat_map(|pattern| [pattern.clone(), format!("{pattern}/**")]))
    }

    fn matches(&self, pattern: &Pattern, dir: &Path) -> bool {
        pattern.0.is_match(relative(&self.dir, dir))
    }
}

/// Drops the value, which may be a secret, from a message such as ``invalid type: integer `1`, expected a string``.
fn without_value(message: &str) -> String {
    match message.rsplit_once(", expected ") {
        Some((found, expected)) if found.starts_with("invalid type: ") => {
            let kind = found.split(['`', '"']).next().unwrap_or_default();
            format!("{}, expected {expected}", kind.trim_end())
        }
        _ => message.to_owned(),
    }
}

/// `None` if there are no patterns.
pub fn globs(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Option<GlobSet>> {
    let globs = patterns.into_iter().map(|pattern| Glob::new(pattern.as_ref())).collect::<Result<Vec<_>, _>>()?;
    Ok(if globs.is_empty() { None } else { Some(GlobSet::new(globs)?) })
}

/// Resolves a path to a program against `base`. A bare name is left for PATH to resolve.
fn program(base: &Path, path: &Path) -> PathBuf {
    if path.components().count() > 1 { base.join(path) } else { path.to_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<Settings> {
        Settings::parse(text, Path::new("/repo"))
    }

    #[test]
    fn a_root_is_deployed_once_per_entry_and_workspace() {
        let settings = parse(
            r#"terraform = "tofu"
            [[root]]
            path = "envs/*"
            workspaces = ["dev", "prod"]
            var_files = ["{workspace}.tfvars"]
            [[root]]
            path = "./envs/app/"
            name = "eu"
            backend_config = ["key=eu", "eu.hcl"]
            terraform = "bin/terraform""#,
        )
        .unwrap();
        let dir = Path::new("/repo/envs/app");
        let found = settings.deployments(dir, &Overrides { vars: vec!["a=1".into()], ..Overrides::default() });
        let labels: Vec<_> = found.iter().map(|deployment| deployment.label("app")).collect();
        assert_eq!(labels, ["app (#1, dev)", "app (#1, prod)", "app (eu)"]);
        assert_eq!(found[1].var_files, [dir.join("prod.tfvars")]);
        assert_eq!(found[1].terraform, Some("tofu".into()));
        assert_eq!(found[2].backend_config, ["key=eu", &dir.join("eu.hcl").to_string_lossy()]);
        assert_eq!(found[2].terraform, Some("/repo/bin/terraform".into()));
        assert_eq!(found[2].vars, ["a=1"]);
        assert_eq!(settings.deployments(&dir.join("deeper"), &Overrides::default()).len(), 1);
    }

    #[test]
    fn exclusions_hold_from_any_directory() {
        let settings = parse(r#"exclude = ["envs/*/legacy", "modules/old", "*.gen.tf"]"#).unwrap();
        let excluded = settings.exclusions(Path::new("/repo/envs/app"), &["./own".into()]).unwrap().unwrap();
        for path in ["legacy/main.tf", "../../modules/old/main.tf", "a/b.gen.tf", "own/main.tf"] {
            assert!(excluded.is_match(path), "{path}");
        }
        for path in ["main.tf", "modules/old/main.tf", "../../modules/new/main.tf", "a/own/main.tf"] {
            assert!(!excluded.is_match(path), "{path}");
        }
    }

    #[test]
    fn mistakes_are_located() {
        let message = |text| parse(text).unwrap_err().message;
        assert!(message("format = 1\nexclued = []").contains("tfhop.toml:2: unknown field `exclued`"));
        assert!(message("format = 2\nnew = true").contains("has format 2"));
        assert!(message("[[accept]]\naddress = 'a.b'\npath = 'c'\nreason = ''").contains("gives no reason"));
    }
}
