//! `tfhop rules draft`: a hop's list of changes, and a draft rule for each change that nothing covers.

mod entries;
mod propose;
mod similarity;
mod successor;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use semver::Version;

use super::pack_dir::PackDir;
use super::probe::{Probed, Prober, Setup};
use crate::base::error::{Error, Result};
use crate::base::{interrupt, text};
use crate::model::provider_address::type_of;
use crate::rules::changes;
use crate::schema::{self, Change, ChangeKind, Schema};
use crate::terraform::SchemaSource;

const DRAFTS: &str = "drafts.toml";
const PREAMBLE: &str = "\
# Proposals from the schemas. Each only yields findings until you confirm it and delete its `draft` line.
# Then move it to its service's file. `tfhop rules draft` only ever appends here.
";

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
    /// The error says why no type was probed.
    pub probed: Result<Probed, String>,
    pub published_defaults: bool,
}

pub fn run(request: &Request, source: &SchemaSource) -> Result<Drafted> {
    let (oldest, newest, to) = (&request.from[0].0, &request.from[request.from.len() - 1].0, &request.to.0);
    if newest.major + 1 != to.major || oldest.major != newest.major {
        return Err(Error::new(format!("a pack leads from one major to the next, and {newest} -> {to} does not"))
            .hint("Draft each hop by itself."));
    }
    let pack_dir = PackDir::locate(request.rules, request.provider, to.major)?;
    let address = &pack_dir.address;
    let versions: Vec<_> = request.from.iter().map(|(version, _)| version.to_string()).collect();
    let earlier = earlier_list(&pack_dir.dir, &versions)?;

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

    // Add the changed defaults that only a plan shows, and keep those that an earlier run found.
    let probed = match &source.terraform {
        _ if request.no_probe => Err("--no-probe was given".to_owned()),
        None => Err("there is no terraform or tofu binary".to_owned()),
        Some(terraform) => Setup::find(&pack_dir.provider, request.probe_file)?.and_then(|setup| {
            let prober = Prober { terraform, address, setup: &setup, progress: &source.progress };
            prober.run((oldest, &mut olds[0]), (to, &new), &changes).map_err(|error| error.message)
        }),
    };
    interrupt::check()?;
    let is_default = |change: &&Change| matches!(change.kind, ChangeKind::Default { .. });
    let mut known: BTreeSet<_> = changes.iter().filter(is_default).map(Change::address).collect();
    let found = probed.iter().flat_map(|probed| &probed.changes).chain(earlier.iter().filter(is_default));
    changes.extend(found.filter(|change| known.insert(change.address())).cloned());
    changes.sort();

    // Propose rules, and write the pack.
    let mut old = olds.pop().unwrap_or_default();
    olds.iter().rev().for_each(|older| old.absorb(older));
    let (drafts, successors) = entries::drafts(&pack_dir, &changes, &old, &new)?;
    let compared = format!("{} {} -> {to}", pack_dir.provider, versions.join(", "));
    pack_dir.create(Some((oldest, to)))?;
    pack_dir.write(changes::FILE, &changes::render(&compared, &changes))?;
    if !drafts.is_empty() {
        pack_dir.append(DRAFTS, PREAMBLE, &drafts.concat())?;
    }
    Ok(Drafted { dir: pack_dir.dir, changes, drafts: drafts.len(), successors, probed, published_defaults })
}

/// The rows of the list that is about to be replaced. It must not cover a version that the new one would not.
fn earlier_list(dir: &Path, versions: &[String]) -> Result<Vec<Change>> {
    let path = dir.join(changes::FILE);
    let Ok(bytes) = fs::read(&path) else { return Ok(Vec::new()) };
    let text = text::decode(&bytes).unwrap_or_default();
    let Ok(rows) = changes::parse(changes::FILE, &text) else { return Ok(Vec::new()) };
    let listed: Vec<_> = changes::old_versions(&text).iter().map(Version::to_string).collect();
    if listed.iter().any(|version| !versions.contains(version)) {
        return Err(Error::new(format!("{} starts from {}", path.display(), listed.join(" and ")))
            .hint("Give each of them with --from, or delete the file to start the list anew."));
    }
    Ok(rows)
}

/// Takes missing defaults from published schemas of the same majors, for both sides or for neither. Returns whether
/// both have defaults now.
fn add_published_defaults(source: &SchemaSource, address: &str, sides: [(&mut Schema, &Version); 2]) -> Result<bool> {
    let mut lacking = Vec::new();
    for (schema, version) in sides.into_iter().filter(|(schema, _)| !schema.has_defaults()) {
        lacking.push(source.published(address, version.major)?.map(|published| (schema, published)));
    }
    let Some(found) = lacking.into_iter().collect::<Option<Vec<_>>>() else { return Ok(false) };
    found.into_iter().for_each(|(schema, published)| schema.complete_from(&published));
    Ok(true)
}
