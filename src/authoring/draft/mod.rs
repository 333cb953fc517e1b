//! `tfhop rules draft`: a hop's list of changes, and a draft rule for each change that nothing answers for.

mod likeness;
pub mod propose;
mod successor;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use semver::Version;

use super::check::account::{self, Status};
use super::probe::{self, Probed, Setup};
use super::scaffold::PackDir;
use crate::base::error::{Error, Result};
use crate::model::provider_address::type_of;
use crate::rules::{Pack, changes};
use crate::schema::{Change, ChangeKind, Schema, from_file};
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
    /// `None`: do not probe. Inside: a file in place of the embedded setup.
    pub probe: Option<Option<&'a Path>>,
}

pub struct Drafted {
    pub dir: PathBuf,
    pub changes: Vec<Change>,
    pub drafts: usize,
    /// Of the drafts, those that name a successor.
    pub successors: usize,
    /// Or why no type was probed.
    pub probed: std::result::Result<Probed, String>,
    pub published_defaults: bool,
}

pub fn run(request: &Request, source: &SchemaSource) -> Result<Drafted> {
    let (to, newest) = (&request.to.0, &request.from[request.from.len() - 1].0);
    if newest.major + 1 != to.major || request.from[0].0.major != newest.major {
        return Err(Error::new(format!("a pack leads from one major to the next, and {newest} -> {to} does not"))
            .hint("Draft each hop by itself."));
    }
    let pack_dir = PackDir::locate(request.rules, request.provider, to.major)?;
    let address = &pack_dir.address;
    let versions: Vec<_> = request.from.iter().map(|(version, _)| version.to_string()).collect();
    let compared = format!("{} {} -> {to}", pack_dir.provider, versions.join(", "));
    let earlier = earlier_list(&pack_dir.dir, &versions)?;

    let read = |(version, file): &(Version, Option<&Path>)| match file {
        Some(file) => Ok(from_file(file, type_of(address))?),
        None => source.schema(address, version),
    };
    let mut olds = request.from.iter().map(read).collect::<Result<Vec<_>>>()?;
    let mut new = read(&request.to)?;
    let published_defaults = add_published(source, address, &mut olds, &mut new, to)?;
    let mut changes = crate::schema::changes(&olds, &new);

    let oldest = &request.from[0].0;
    let probed = match (request.probe, &source.terraform) {
        (None, _) => Err("--no-probe was given".to_owned()),
        (_, None) => Err("there is no terraform or tofu binary".to_owned()),
        (Some(file), Some(terraform)) => Setup::find(&pack_dir.provider, file)?.and_then(|setup| {
            let prober = probe::Prober { terraform, address, setup: &setup, progress: &source.progress };
            prober.run((oldest, &mut olds[0]), (to, &new), &changes).map_err(|error| error.message)
        }),
    };
    crate::base::interrupt::check()?;
    let is_default = |change: &&Change| matches!(change.kind, ChangeKind::Default { .. });
    let mut known: BTreeSet<_> = changes.iter().filter(is_default).map(Change::address).collect();
    // What an earlier probe found is not lost to a run that could probe less.
    let found = probed.iter().flat_map(|probed| &probed.changes).chain(earlier.iter().filter(is_default));
    changes.extend(found.filter(|change| known.insert(change.address())).cloned().collect::<Vec<_>>());
    changes.sort();

    let mut old = olds.pop().unwrap_or_default();
    olds.iter().rev().for_each(|older| old.absorb(older));
    let (text, drafts, successors) = drafts(&pack_dir, &changes, &old, &new)?;
    pack_dir.create(Some((oldest, to)))?;
    pack_dir.write(changes::FILE, &changes::render(&compared, &changes))?;
    if drafts > 0 {
        pack_dir.append(DRAFTS, PREAMBLE, &text)?;
    }
    Ok(Drafted { dir: pack_dir.dir, changes, drafts, successors, probed, published_defaults })
}

/// The rows of the list that is about to be replaced. It must not cover a version that the new one would not.
fn earlier_list(dir: &Path, versions: &[String]) -> Result<Vec<Change>> {
    let path = dir.join(changes::FILE);
    let Ok(bytes) = fs::read(&path) else { return Ok(Vec::new()) };
    let text = crate::base::text::decode(&bytes).unwrap_or_default();
    let Ok(rows) = changes::parse(changes::FILE, &text) else { return Ok(Vec::new()) };
    let listed: Vec<_> = changes::old_versions(&text).iter().map(Version::to_string).collect();
    if listed.iter().any(|version| !versions.contains(version)) {
        return Err(Error::new(format!("{} starts from {}", path.display(), listed.join(" and ")))
            .hint("Give each of them with --from, or delete the file to start the list anew."));
    }
    Ok(rows)
}

/// Takes defaults from published schemas of the same majors. Says whether both sides have them now.
fn add_published(
    source: &SchemaSource,
    address: &str,
    olds: &mut [Schema],
    new: &mut Schema,
    to: &Version,
) -> Result<bool> {
    let last = olds.len() - 1;
    if olds[last].has_defaults() && new.has_defaults() {
        return Ok(true);
    }
    let nearest = |schema: &Schema, major| {
        if schema.has_defaults() {
            Ok(Some(None))
        } else {
            source.published(address, major).map(|found| found.map(Some))
        }
    };
    let (Some(for_old), Some(for_new)) = (nearest(&olds[last], to.major - 1)?, nearest(new, to.major)?) else {
        return Ok(false);
    };
    for_old.iter().for_each(|published| olds[last].complete_from(published));
    for_new.iter().for_each(|published| new.complete_from(published));
    Ok(true)
}

/// The TOML, the number of drafts, and how many of them name a successor.
fn drafts(pack_dir: &PackDir, changes: &[Change], old: &Schema, new: &Schema) -> Result<(String, usize, usize)> {
    let packs = pack_dir.packs()?;
    let own = packs.iter().find(|pack| pack.major == pack_dir.major).cloned().unwrap_or_default();
    let pack = Pack { major: pack_dir.major, changes: changes.to_vec(), ..own };
    let mut taken: BTreeSet<_> = pack.rules.iter().map(|rule| rule.id.to_string()).collect();
    let drafted = |change: &Change| {
        let mut rules = pack.rules.iter().filter(|rule| rule.applies_to(change.subject, &change.type_name));
        rules.any(|rule| {
            account::effect(rule, change).is_some() || rule.draft && rule.operation.path() == &change.path[..]
        })
    };
    let open = changes.iter().zip(account::accounts(&pack, &packs));
    let open = open.filter(|(change, account)| account.status == Status::Unaccounted && !drafted(change));
    let proposals: Vec<_> = open.map(|(change, _)| (change, propose::propose(change, old, new))).collect();

    let supplied: BTreeSet<_> =
        proposals.iter().filter_map(|(c, p)| Some((c.subject, &c.type_name, p.target.as_ref()?))).collect();
    let mut entries = Vec::new();
    for (change, proposal) in &proposals {
        if change.kind == ChangeKind::Required && supplied.contains(&(change.subject, &change.type_name, &change.path))
        {
            continue;
        }
        let mut keys = proposal.keys.clone();
        let id = format!("{}/v{}/{}", pack_dir.provider, pack.major, change.address());
        if !taken.insert(id.clone()) {
            let free = (2..).find(|number| taken.insert(format!("{id}:{number}"))).unwrap_or_default();
            keys.push(("name", propose::text(&free.to_string())));
        }
        keys.push(("draft", "true".into()));
        entries.push((change, propose::render(change.subject, &change.type_name, &keys)));
    }
    // Inner blocks are reshaped before outer ones.
    entries.sort_by_key(|(change, _)| (change.subject, &change.type_name, std::cmp::Reverse(change.path.len())));
    let successors = proposals.iter().filter(|(_, p)| p.target.is_some() || p.keys[0].0 == "retype").count();
    Ok((entries.iter().map(|(_, text)| format!("\n{text}")).collect(), entries.len(), successors))
}
