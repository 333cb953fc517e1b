//! Writes into a pack's directory: its first files, and `tfhop rules new`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use semver::Version;

use super::draft::propose::{self, Keys, text};
use super::test::batch;
use super::test::example::Form;
use crate::base::error::{Error, Result};
use crate::model::is_plain_name;
use crate::model::provider_address::type_of;
use crate::rules::{Library, LoadError, PACK_FILE, Pack, Rule, embedded, load};
use crate::schema::Subject;
use crate::terraform::SchemaSource;

/// Where a pack is, or is going to be.
pub struct PackDir {
    pub dir: PathBuf,
    pub provider: String,
    pub address: String,
    pub major: u64,
    library: Library,
}

impl PackDir {
    /// `root` holds a directory for each provider. `provider` is a name that a pack knows, or an address.
    pub fn locate(root: &Path, provider: &str, major: u64) -> Result<Self> {
        let library = Library::open(&[root.to_owned()][..usize::from(crate::rules::holds_packs(root))])?;
        let known = library.find(provider);
        let address = match known {
            Some(known) => known.addresses[0].clone(),
            None if provider.contains('/') => provider.to_lowercase(),
            None => format!("hashicorp/{}", provider.to_lowercase()),
        };
        let name = known.map_or(type_of(&address), |known| &known.name).to_owned();
        if !is_plain_name(&name) {
            return Err(Error::new(format!("`{provider}` is not a provider")).hint("Write NAME or NAMESPACE/NAME."));
        }
        let existing = known.and_then(|known| known.packs.iter().find(|pack| pack.header.major == major)?.dir.clone());
        let dir = existing.unwrap_or_else(|| root.join(&name).join(format!("v{major}")));
        Ok(Self { dir, provider: name, address, major, library })
    }

    /// The provider's packs as they stand. An embedded copy of this one does not count unless the directory adds to it.
    pub fn packs(&self) -> Result<Vec<Pack>> {
        let Some(summary) = self.library.find(&self.provider) else { return Ok(Vec::new()) };
        let mut packs = Vec::new();
        let on_disk = Library::only(&[self.dir.clone()][..usize::from(self.dir.join(PACK_FILE).exists())])?;
        let own = on_disk.providers().flat_map(|provider| &provider.packs);
        for source in
            summary.packs.iter().filter(|pack| pack.header.major < self.major && pack.dir.is_some()).chain(own)
        {
            let (pack, mut problems) = source.load(false);
            // The list is about to be written anew.
            problems.retain(|problem| !problem.origin.file.ends_with(crate::rules::changes::FILE));
            if !problems.is_empty() {
                return Err(LoadError(problems).into());
            }
            packs.push(pack);
        }
        Ok(packs)
    }

    /// Writes `pack.toml` unless it exists.
    pub fn create(&self, versions: Option<(&Version, &Version)>) -> Result<()> {
        if self.dir.join(PACK_FILE).exists() {
            return Ok(());
        }
        let versions = versions.map(|(from, to)| format!("from = \"{from}\"\nto = \"{to}\"\n")).unwrap_or_default();
        let (provider, address) = (text(&self.provider), text(&self.address));
        self.write(PACK_FILE, &format!("format = 1\nprovider = {provider}\naddresses = [{address}]\n{versions}"))
    }

    /// Replaces the file in one step, so that an edited one is never left half written.
    pub fn write(&self, name: &str, content: &str) -> Result<()> {
        let path = self.dir.join(name);
        let draft = path.with_file_name(".tfhop-new");
        let write = || {
            fs::create_dir_all(path.parent().unwrap_or(&self.dir))?;
            _ = fs::remove_file(&draft);
            fs::write(&draft, content).and_then(|()| fs::rename(&draft, &path))
        };
        write().map_err(|error| Error::io("write", &path, error))
    }

    /// `preamble` starts the file if it is new.
    pub fn append(&self, name: &str, preamble: &str, addition: &str) -> Result<()> {
        let path = self.dir.join(name);
        let old = match fs::read(&path) {
            Ok(bytes) => {
                crate::base::text::decode(&bytes).ok_or_else(|| Error::io("read", &path, "not text"))?.into_owned()
            }
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => preamble.to_owned(),
            Err(error) => return Err(Error::io("read", &path, error)),
        };
        let gap = if old.is_empty() || old.ends_with('\n') { "" } else { "\n" };
        let addition = format!("{gap}{}", if old.is_empty() { addition.trim_start() } else { addition });
        self.write(name, &(old.clone() + &if old.contains("\r\n") { addition.replace('\n', "\r\n") } else { addition }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Template {
    Move,
    Convert,
    Remove,
    Set,
    Flag,
    Relink,
    Reshape,
    Retype,
    Extract,
}

pub struct Created {
    pub id: String,
    pub file: PathBuf,
    pub fixture: PathBuf,
    /// It has placeholders.
    pub is_draft: bool,
}

/// Adds a rule and a fixture for it. `address` is `type.path`, with `data.` or `provider.` before it where that applies.
pub fn new_rule(
    pack: &PackDir,
    address: &str,
    template: Template,
    to: Option<&str>,
    source: &SchemaSource,
) -> Result<Created> {
    let names: Vec<_> = address.split('.').collect();
    let (subject, type_name, path) = match names[..] {
        ["data", type_name, ..] => (Subject::Data, type_name, &names[2..]),
        ["provider", type_name, ..] => (Subject::Provider, type_name, &names[2..]),
        _ => (Subject::Resource, names[0], &names[1..]),
    };
    let keys = keys(template, &path.join("."), to)?;
    let written = propose::render(subject, type_name, &keys);
    let mut parsed = Pack { major: pack.major, ..Pack::default() };
    let file = load::RuleText { file: "the new rule", text: &written, layer: 1 };
    if let Some(problem) = load::fill(&mut parsed, &pack.provider, &[file], true).pop() {
        return Err(Error::new(problem.message).hint(problem.suggestion));
    }
    let rule = parsed.rules[0].clone();
    let existing = pack.packs()?.into_iter().find(|known| known.major == pack.major).unwrap_or_default();
    if let Some(known) = existing.rules.iter().find(|known| known.id == rule.id) {
        return Err(Error::new(format!("`{}` exists at {}", rule.id, known.origin)).hint("Edit it there."));
    }

    let beside = existing.rules.iter().find(|known| known.type_name == type_name && !known.draft);
    let beside = beside.and_then(|known| Path::new(&*known.origin.file).file_name()?.to_str());
    let short = type_name.split_once('_').map_or(type_name, |(_, rest)| rest).replace('*', "any");
    // A file named like an embedded one would replace it.
    let shadows = embedded(&format!("{}/v{}/{short}.toml", pack.provider, pack.major)).is_some() || short == "pack";
    let is_there = pack.dir.join(format!("{short}.toml")).exists() && short != "pack";
    let file = beside
        .map_or_else(|| format!("{short}{}.toml", if shadows && !is_there { "_more" } else { "" }), str::to_owned);
    let fixture = [short.as_str()].iter().chain(path).copied().collect::<Vec<_>>().join("-").replace('_', "-");
    let fixture = format!("tests/{fixture}/before/main.tf");

    let example = example(pack, &Pack { from: existing.from.clone(), ..parsed }, &rule, source)?;
    pack.create(None)?;
    pack.append(&file, "", &format!("\n{written}"))?;
    if !pack.dir.join(&fixture).exists() {
        pack.write(&fixture, &example)?;
    }
    Ok(Created {
        id: rule.id.to_string(),
        file: pack.dir.join(file),
        fixture: pack.dir.join(fixture),
        is_draft: rule.draft,
    })
}

fn example(dir: &PackDir, pack: &Pack, rule: &Arc<Rule>, source: &SchemaSource) -> Result<String> {
    let schema_set = source.schema_set(
        &dir.address,
        pack.major.saturating_sub(1)..=pack.major.saturating_sub(1),
        &Default::default(),
    )?;
    let (from, to) = batch::hop_for(pack, rule);
    let writer = batch::writer(pack, &schema_set, rule, rule, (&from, &to));
    let example =
        writer.and_then(|w| w.example(Form::Literal, "example").or_else(|| w.example(Form::Reference, "example")));
    let missing =
        || Error::new(format!("no example can be written for `{}`", rule.id)).hint("Check the type and path.");
    let text = example.ok_or_else(missing)?.text;
    let variable = if text.contains("var.other") { "variable \"other\" {}\n\n" } else { "" };
    let is_implied = dir.address == format!("hashicorp/{}", dir.provider);
    let requirement = if is_implied { String::new() } else { batch::requirement(&dir.address, None) + "\n" };
    Ok(format!("{requirement}{variable}{text}"))
}

fn keys(template: Template, path: &str, to: Option<&str>) -> Result<Keys> {
    let (operation, rest): (_, &[(&str, &str)]) = match template {
        Template::Move => ("move", &[]),
        Template::Convert => ("convert", &[("value", "old"), ("read", "new")]),
        Template::Remove => ("remove", &[("review", "TODO: say what is lost, or with `note` why nothing is.")]),
        Template::Set => ("set", &[("value", "\"TODO\""), ("note", "TODO: say what the default became.")]),
        Template::Flag => ("flag", &[("manual", "TODO: say what to do.")]),
        Template::Relink => ("relink", &[("from", "TODO.name"), ("take", "id")]),
        Template::Reshape => ("reshape", &[("as", "object")]),
        Template::Retype => ("retype", &[]),
        Template::Extract => ("extract", &[]),
    };
    let mut keys = match (template, to) {
        (Template::Retype, _) if !path.is_empty() => return Err(Error::new("`retype` takes a type without a path")),
        (Template::Retype, Some(to)) => vec![(operation, text(to))],
        (Template::Retype | Template::Move | Template::Extract, None) => {
            return Err(Error::new(format!("`{operation}` needs --to")).hint("Or choose another --operation."));
        }
        (Template::Flag, None) if path.is_empty() => vec![(operation, "true".into())],
        _ => [(operation, text(path))].into_iter().chain(to.map(|to| ("to", text(to)))).collect(),
    };
    keys.extend(rest.iter().map(|&(key, value)| (key, text(value))));
    if template == Template::Extract {
        keys.push(("link", "{ TODO = \"id\" }".into()));
    }
    if template != Template::Move {
        keys.push(("draft", "true".into()));
    }
    Ok(keys)
}
