//! `tfhop rules draft`: a hop's list of changes, and a draft rule for each change that nothing covers.

mod entries;
pub mod module;
mod propose;
mod similarity;
mod successor;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use semver::Version;

use self::entries::{DRAFTS, PREAMBLE};
use super::pack_dir::PackDir;
use super::probe::{Probed, Prober, Setup};
use crate::base::error::{Error, Result};
use crate::base::{interrupt, text};
use crate::model::provider_address::type_of;
use crate::rules::changes;
use crate::schema::{self, Change, Schema};
use crate::terraform::SchemaSource;

pub struct Request<'a> {
    /// A name that a pack knows, or an address.
    pub provider: &'a str,
    /// Oldest first, each with the file of its schema if one was named.
    pub from: Vec<(Version, Option<&'a Path>)>,
    pub to: (Version, Option<&'a Path>),
    pub rules: &'a Path,
    pub no_probe: bool,
    /// A file in place of the embedded `probe.toml`.
    pub probe_file: Option<&'a Path>,
}

pub struct Drafted {
    pub dir: PathBuf,
    pub changes: Vec<Change>,
    pub drafts: usize,
    /// Of the drafts, those that name a successor.
    pub successors: usize,
    /// How a provider's defaults were looked for.
    pub probe: Option<Defaults>,
}

pub struct Defaults {
    /// The error says why no type was probed.
    pub probed: Result<Probed, String>,
    /// The probe ran, and could not plan the types. The list then lacks defaults.
    pub probe_failed: bool,
    pub published_defaults: bool,
}

pub fn run(request: &Request, source: &SchemaSource) -> Result<Drafted> {
    let (oldest, newest, to) = (&request.from[0].0, &request.from[request.from.len() - 1].0, &request.to.0);
    one_major(oldest, newest, to)?;
    let pack_dir = PackDir::locate(request.rules, request.provider, to.major)?;
    let address = &pack_dir.address;
    let versions: Vec<_> = request.from.iter().map(|(version, _)| version.to_string()).collect();
    let compared = format!("{} {} -> {to}", pack_dir.provider, versions.join(", "));
    let earlier = earlier_list(&pack_dir.dir, &versions, &compared)?;

    // Compare the schemas.
    let read = |(version, file): &(Version, Option<&Path>)| match file {
        Some(file) => schema::from_file(file, type_of(address)),
        None => source.schema(address, version),
    };
    let mut olds = request.from.iter().map(read).collect::<Result<Vec<_>>>()?;
    let mut new = read(&request.to)?;
    let sides = [(&mut olds[versions.len() - 1], newest), (&mut new, to)];
    let published_defaults = add_published_defaults(source, address, sides)?;
    let mut changes = schema::changes(&olds, &new);

    // Add the changed defaults that only a plan shows, and keep the rows that an earlier run or an author added.
    let mut probe_failed = false;
    let probed = match &source.terraform {
        _ if request.no_probe => Err("--no-probe was given".to_owned()),
        None => Err("there is no terraform or tofu binary".to_owned()),
        Some(terraform) => Setup::find(&pack_dir.provider, request.probe_file)?.and_then(|setup| {
            let prober = Prober { terraform, address, setup: &setup, progress: &source.progress };
            prober
                .run((oldest, &mut olds[0]), (to, &new), &changes)
                .inspect_err(|_| probe_failed = true)
                .map_err(|error| error.message)
        }),
    };
    interrupt::check()?;
    let key = |change: &Change| (change.address(), change.kind.aspect());
    let mut known: BTreeSet<_> = changes.iter().map(key).collect();
    let found = probed.iter().flat_map(|probed| &probed.changes).chain(&earlier);
    changes.extend(found.filter(|change| known.insert(key(change))).cloned());
    changes.sort();

    // Propose rules, and write the pack.
    let mut old = olds.pop().unwrap_or_default();
    olds.iter().rev().for_each(|older| old.absorb(older));
    let (drafts, successors) = entries::drafts(&pack_dir, &changes, |change| propose::propose(change, &old, &new))?;
    pack_dir.create(Some((oldest, to)))?;
    pack_dir.write(changes::FILE, &changes::render(&compared, &changes))?;
    if !drafts.is_empty() {
        pack_dir.append(DRAFTS, PREAMBLE, &drafts.concat())?;
    }
    Ok(Drafted {
        dir: pack_dir.dir,
        changes,
        drafts: drafts.len(),
        successors,
        probe: Some(Defaults { probed, probe_failed, published_defaults }),
    })
}

fn one_major(oldest: &Version, newest: &Version, to: &Version) -> Result<()> {
    if newest.major + 1 != to.major || oldest.major != newest.major {
        return Err(Error::new(format!("a pack leads from one major to the next, and {newest} -> {to} does not"))
            .hint("Draft each hop by itself."));
    }
    Ok(())
}

/// The rows to keep of the list that is about to be replaced: all if it `compared` the same versions, and else those
/// that schemas may not show. It must not cover a version that the new one would not.
fn earlier_list(dir: &Path, versions: &[String], compared: &str) -> Result<Vec<Change>> {
    let path = dir.join(changes::FILE);
    let Ok(bytes) = fs::read(&path) else { return Ok(Vec::new()) };
    let text = text::decode(&bytes).unwrap_or_default();
    let mut rows = changes::parse(&path.display().to_string(), &text).map_err(|problem| {
        let hint = "Rows that were added to it would be lost. Correct the line, or delete the file to start anew.";
        Error::new(format!("{}: {}", problem.origin, problem.message)).hint(hint)
    })?;
    let listed: Vec<_> = changes::old_versions(&text).iter().map(Version::to_string).collect();
    if listed.iter().any(|version| !versions.contains(version)) {
        return Err(Error::new(format!("{} starts from {}", path.display(), listed.join(" and ")))
            .hint("Give each of them with --from, or delete the file to start the list anew."));
    }
    let is_same_hop = text.lines().next().is_some_and(|header| header.trim_end().ends_with(compared));
    rows.retain(|change| is_same_hop || change.kind.is_behaviour());
    Ok(rows)
}

/// Takes missing defaults from published schemas of the same majors. Returns whether both sides have defaults now.
fn add_published_defaults(source: &SchemaSource, address: &str, sides: [(&mut Schema, &Version); 2]) -> Result<bool> {
    let mut is_complete = true;
    for (schema, version) in sides.into_iter().filter(|(schema, _)| !schema.has_defaults()) {
        match source.published(address, version.major)? {
            Some(published) => schema.complete_from(&published),
            None => is_complete = false,
        }
    }
    Ok(is_complete)
}
