//! The releases of a module, read from the tags of its git repository.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use semver::Version;

use crate::base::error::{Error, Result};
use crate::git;
use crate::hcl::{Body, Expr};
use crate::model::Constraint;
use crate::model::provider_address::short;
use crate::rules::{Operation, Pack, Requirements, Rule};
use crate::schema::interface::{self, submodule_of};
use crate::schema::{Change, Schema, Subject};

pub struct Repository<'a> {
    dir: &'a Path,
    /// The git reference of each release.
    references: BTreeMap<Version, String>,
}

impl<'a> Repository<'a> {
    pub fn open(dir: &'a Path) -> Result<Self> {
        let release = |tag: String| {
            let version = Version::parse(tag.strip_prefix('v').unwrap_or(&tag)).ok()?;
            version.pre.is_empty().then(|| (version, format!("refs/tags/{tag}")))
        };
        let tags =
            git::tags(dir).map_err(|error| error.context(format!("cannot list the tags of {}", dir.display())))?;
        Ok(Self { dir, references: tags.into_iter().filter_map(release).collect() })
    }

    /// Takes a release that has no tag yet from the last commit.
    pub fn with_unreleased(mut self, version: &Version) -> Self {
        if self.references.keys().all(|known| known < version) {
            self.references.insert(version.clone(), "HEAD".to_owned());
        }
        self
    }

    fn files(&self, release: &Version) -> Result<BTreeMap<String, Vec<u8>>> {
        let missing = || {
            Error::new(format!("{} has no tag for {release}", self.dir.display())).hint("`git tag` lists its releases.")
        };
        git::files_at(self.dir, self.references.get(release).ok_or_else(missing)?, |path| submodule_of(path).is_some())
    }

    pub fn interface(&self, release: &Version) -> Result<Schema> {
        Ok(interface::read(&self.files(release)?))
    }

    /// What each submodule requires, in each release of the two majors up to `last`.
    pub fn requirements(&self, last: &Version) -> Result<BTreeMap<Version, BTreeMap<String, Requirements>>> {
        let read = |release: &Version| {
            let mut files = self.files(release)?;
            // Parsing is most of the work, and the other files only show that their submodule exists.
            files.values_mut().filter(|text| !text.windows(9).any(|word| word == b"required_")).for_each(Vec::clear);
            let of_each = |bodies: &interface::Bodies| {
                bodies.iter().map(|(submodule, bodies)| (submodule.clone(), declared(bodies))).collect()
            };
            Ok((release.clone(), interface::with_bodies(&files, of_each)))
        };
        let releases = self.references.keys().filter(|release| release.major + 1 >= last.major && *release <= last);
        Vec::from_iter(releases).into_par_iter().map(read).collect()
    }
}

fn declared(bodies: &[&Body]) -> Requirements {
    let constraint =
        |value: Option<&Expr>| value.and_then(|value| Constraint::parse(&value.as_string()?).ok()).unwrap_or_default();
    let mut found = Requirements::default();
    for block in bodies.iter().flat_map(|body| body.blocks("terraform")) {
        found.terraform = found.terraform.and(constraint(block.body.value("required_version")));
        for item in block.body.blocks("required_providers").flat_map(|block| &block.body.items) {
            let Some(value) = item.value() else { continue };
            let source = value.entry("source").and_then(Expr::as_string);
            let source = source.unwrap_or_else(|| format!("hashicorp/{}", item.name())).to_lowercase();
            found.providers.insert(short(&source).to_owned(), constraint(value.entry("version").or(Some(value))));
        }
    }
    found
}

/// The changes between two releases. Where the pack's rules name a successor, of a submodule or of an input, the old one
/// is compared with that.
pub fn changes(old: &Schema, new: &Schema, pack: &Pack) -> Vec<Change> {
    fn renames<'r>(rules: impl Iterator<Item = &'r Rule>) -> Vec<(&'r [String], &'r [String])> {
        let is_rename = |rule: &&Rule| rule.operation.keyword() == "move" && !rule.operation.is_about_output();
        rules.filter(is_rename).map(Rule::paths).collect()
    }
    let mut found = Vec::from_iter(interface::changes(old, new).into_iter().filter(|change| change.path.is_empty()));
    for (name, before) in old.of(Subject::Module) {
        let own =
            || pack.rules.iter().map(|rule| &**rule).filter(|it| !it.draft && it.applies_to(Subject::Module, name));
        let successor = own().find_map(|rule| match &rule.operation {
            Operation::Retype(retype) if rule.when.is_none() || new.get(Subject::Module, name).is_none() => {
                Some(retype)
            }
            _ => None,
        });
        let nested = successor.iter().flat_map(|retype| &retype.then).map(|rule| &**rule);
        if let Some(after) = new.get(Subject::Module, successor.map_or(name, |retype| &retype.to)) {
            found.extend(interface::compare(name, before, after, &renames(own().chain(nested))));
        }
    }
    found.sort();
    found
}
