//! `tfhop rules draft --module`: a module's lists of changes and releases, and a draft for each change that nothing covers.

use std::collections::BTreeMap;
use std::path::Path;

use semver::Version;

use super::entries::{self, DRAFTS, PREAMBLE};
use super::propose::Proposal;
use super::{Drafted, one_major, similarity};
use crate::authoring::pack_dir::PackDir;
use crate::authoring::repository::{self, Repository};
use crate::authoring::rule_text::quote;
use crate::base::error::Result;
use crate::hcl::Expr;
use crate::model::AttributePath;
use crate::rules::{changes, releases};
use crate::schema::interface::{RESOURCE, children, field_at};
use crate::schema::{Change, ChangeKind, Field, Schema, Subject};

/// Names that are less alike than this are not proposed as successors.
const ALIKE: f64 = 0.6;

pub fn run(module: &str, (from, to): (&Version, &Version), repository: &Path, rules: &Path) -> Result<Drafted> {
    one_major(from, from, to)?;
    let pack_dir = PackDir::locate_module(rules, module, to.major)?;
    let repository = Repository::open(repository)?.with_unreleased(to);
    let (old, new) = (repository.interface(from)?, repository.interface(to)?);
    let pack = pack_dir.packs()?.into_iter().find(|pack| pack.major == to.major).unwrap_or_default();
    let changes = repository::changes(&old, &new, &pack);
    let (drafts, successors) = entries::drafts(&pack_dir, &changes, |change| propose(change, &old, &new))?;
    let releases = releases::render(&repository.requirements(to)?);

    pack_dir.create(Some((from, to)))?;
    pack_dir.write(changes::FILE, &changes::render(&format!("{} {from} -> {to}", pack_dir.provider), &changes))?;
    pack_dir.write(releases::FILE, &releases)?;
    if !drafts.is_empty() {
        pack_dir.append(DRAFTS, PREAMBLE, &drafts.concat())?;
    }
    Ok(Drafted { dir: pack_dir.dir, changes, drafts: drafts.len(), successors, probe: None })
}

fn propose(change: &Change, old: &Schema, new: &Schema) -> Proposal {
    let (name, mut target) = (change.path.dotted(), None);
    let rule = |operation, key, text: String| vec![(operation, quote(&name)), (key, quote(&text))];
    let keys = match (&change.kind, &change.path[..]) {
        (_, []) => vec![("flag", "true".into()), ("manual", quote("The new release has no such submodule."))],
        (kind, [first, address @ ..]) if first == RESOURCE && address.len() == 2 => {
            let advice = format!("`{}`: {kind}, and its objects would be destroyed.", address.join("."));
            match address[0].as_str() {
                "module" => vec![("flag", "true".into()), ("review", quote(&advice))],
                _ => vec![("forget", quote(&address.join("."))), ("review", quote(&advice))],
            }
        }
        (ChangeKind::Removed, _) => {
            target = successor(change, old, new);
            match &target {
                Some(target) => rule("move", "to", target.dotted()),
                None => rule("remove", "review", format!("`{name}` has no known successor.")),
            }
        }
        (ChangeKind::Default { old, new }, _) => {
            let value =
                serde_json::from_str(old).map_or_else(|_| old.clone(), |old| Expr::from_value(&old).to_string());
            [rule("set", "value", value), vec![("note", quote(&format!("The default became {new}.")))]].concat()
        }
        (ChangeKind::NewDefault { value }, _) => {
            rule("set", "review", format!("`{name}` is new, and defaults to {value}."))
        }
        (ChangeKind::Required, _) => rule("set", "manual", format!("`{name}` is now required: give it a value.")),
        _ => rule("flag", "manual", format!("`{name}` has another shape now.")),
    };
    Proposal { keys, target }
}

/// The new key beside a removed one whose name is most like it.
fn successor(change: &Change, old: &Schema, new: &Schema) -> Option<AttributePath> {
    let (name, parents) = change.path.split_last()?;
    let siblings = |schema: &Schema| -> Option<BTreeMap<String, Field>> {
        let interface = schema.get(Subject::Module, &change.type_name)?;
        match parents {
            [] => Some(interface.fields.clone()),
            _ => Some(children(&field_at(interface, parents).ok()?)?.into_owned()),
        }
    };
    let (before, after) = (siblings(old)?, siblings(new)?);
    let plain = |name: &str| name.replace('_', "").to_lowercase();
    let words = |name: &String| similarity::words(std::slice::from_ref(name));
    let score = |other: &String| {
        if plain(other) == plain(name) { 2.0 } else { similarity::of_words(&words(name), &words(other)) }
    };
    let added = after.keys().filter(|other| !before.contains_key(*other) && score(other) >= ALIKE);
    added.max_by(|a, b| score(a).total_cmp(&score(b))).map(|best| AttributePath::from(parents).child(best))
}
