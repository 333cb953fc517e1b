//! `tfhop rules new`: adds one rule and a fixture for it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use super::example::{Form, Versions, Writer, call};
use super::pack_dir::PackDir;
use super::rule_text::{self, Keys, quote};
use super::sketch::requirement;
use crate::base::error::{Error, Result};
use crate::rules::files::{directory_of, embedded};
use crate::rules::load::operation::Keyword;
use crate::rules::load::{self, RuleText};
use crate::rules::{Pack, Rule};
use crate::schema::Subject;
use crate::terraform::SchemaSource;

pub struct Request<'a> {
    /// The directory of packs.
    pub rules: &'a Path,
    /// `PROVIDER/vN`.
    pub pack: &'a str,
    /// `type.path`, with `data.` or `provider.` before it where that applies.
    pub address: &'a str,
    pub operation: Keyword,
    pub to: Option<&'a str>,
}

pub struct Created {
    pub id: String,
    pub pack: String,
    pub file: PathBuf,
    pub fixture: PathBuf,
    /// Whether the rule has placeholders.
    pub is_draft: bool,
}

pub fn run(request: &Request, source: &SchemaSource) -> Result<Created> {
    let parts = request.pack.rsplit_once("/v").and_then(|(provider, major)| Some((provider, major.parse().ok()?)));
    let not_a_pack =
        || Error::new(format!("`{}` is not a pack", request.pack)).hint("Write PROVIDER/vN, with the new major.");
    let (provider, major) = parts.ok_or_else(not_a_pack)?;
    let is_for_module = request.address.contains(':');
    let locate = if is_for_module { PackDir::locate_module } else { PackDir::locate };
    let dir = locate(request.rules, provider, major)?;

    let (submodule, address) = request.address.split_once(':').unwrap_or(("", request.address));
    let names: Vec<_> = address.split('.').filter(|_| !(is_for_module && address.is_empty())).collect();
    let (subject, type_name, path) = match names[..] {
        _ if is_for_module => (Subject::Module, submodule, &names[..]),
        ["data", type_name, ..] => (Subject::Data, type_name, &names[2..]),
        ["provider", type_name, ..] => (Subject::Provider, type_name, &names[2..]),
        _ => (Subject::Resource, names[0], &names[1..]),
    };
    let text = rule_text::render(subject, type_name, &keys(request.operation, &path.join("."), request.to)?);
    let mut parsed = Pack { major, ..Pack::default() };
    let file = RuleText { file: "the new rule", text: text.clone(), layer: 1 };
    if let Some(problem) = load::fill(&mut parsed, &dir.provider, &[file], true).pop() {
        return Err(Error::new(problem.message).hint(problem.suggestion));
    }
    let rule = parsed.rules[0].clone();
    let existing = dir.packs()?.into_iter().find(|known| known.major == major).unwrap_or_default();
    if let Some(known) = existing.rules.iter().find(|known| known.id == rule.id) {
        return Err(Error::new(format!("`{}` exists at {}", rule.id, known.origin)).hint("Edit it there."));
    }
    let example = example(&dir, &Pack { from: existing.from.clone(), ..parsed }, &rule, source)?;

    let stem = match subject {
        Subject::Module => subject.address(type_name.rsplit('/').next().unwrap_or(type_name), &[]),
        _ => type_name.split_once('_').map_or(type_name, |(_, rest)| rest).to_owned(),
    };
    let stem = stem.replace('*', "any");
    let file = file_of_type(&existing, type_name).unwrap_or_else(|| file_named(&dir, &stem));
    let fixture = format!(
        "tests/{}/before/main.tf",
        [&[stem.as_str()], path].concat().join("-").replace('_', "-").replace("-*", "")
    );
    dir.create(None)?;
    dir.append(&file, "", &format!("\n{text}"))?;
    if !dir.dir.join(&fixture).exists() {
        dir.write(&fixture, &example)?;
    }
    Ok(Created {
        id: rule.id.clone(),
        pack: format!("{}/v{major}", dir.provider),
        file: dir.dir.join(file),
        fixture: dir.dir.join(fixture),
        is_draft: rule.draft,
    })
}

/// The keys of the new rule. All but a `move` are drafts, with placeholders.
fn keys(keyword: Keyword, path: &str, to: Option<&str>) -> Result<Keys> {
    let operation = keyword.name();
    let placeholders: &[(&str, &str)] = match keyword {
        Keyword::Move | Keyword::Retype | Keyword::Extract | Keyword::Moved | Keyword::Forget | Keyword::Expect => &[],
        Keyword::Convert => &[("value", "old"), ("read", "new")],
        Keyword::Remove => &[("review", "TODO: say what is lost, or with `note` why nothing is.")],
        Keyword::Set => &[("value", "\"TODO\""), ("note", "TODO: say what the default became.")],
        Keyword::Flag => &[("manual", "TODO: say what to do.")],
        Keyword::Relink => &[("from", "TODO.name"), ("take", "id")],
        Keyword::Dissolve | Keyword::Fold => {
            return Err(
                Error::new("a `dissolve` or `fold` rule has no template").hint("Copy the example in docs/rules.md.")
            );
        }
        Keyword::Reshape => &[("as", "object")],
    };
    let mut keys = match (keyword, to) {
        (Keyword::Retype, _) if !path.is_empty() => return Err(Error::new("`retype` takes a type without a path")),
        (Keyword::Retype, Some(to)) => vec![(operation, quote(to))],
        (Keyword::Retype | Keyword::Move | Keyword::Extract, None) => {
            return Err(Error::new(format!("`{operation}` needs --to")).hint("Or choose another --operation."));
        }
        (Keyword::Flag, None) if path.is_empty() => vec![(operation, "true".into())],
        _ => [(operation, quote(path))].into_iter().chain(to.map(|to| ("to", quote(to)))).collect(),
    };
    keys.extend(placeholders.iter().map(|&(key, value)| (key, quote(value))));
    if keyword == Keyword::Extract {
        keys.push(("link", "{ TODO = \"id\" }".into()));
    }
    if keyword != Keyword::Move {
        keys.push(("draft", "true".into()));
    }
    Ok(keys)
}

/// The text of the rule's fixture.
fn example(dir: &PackDir, pack: &Pack, rule: &Rule, source: &SchemaSource) -> Result<String> {
    let missing =
        || Error::new(format!("no example can be written for `{}`", rule.id)).hint("Check the type and path.");
    if rule.subject == Subject::Module {
        let mut examples = [Form::Literal, Form::Reference].into_iter();
        let text =
            examples.find_map(|form| call::example(&dir.provider, rule, form, "example")).ok_or_else(missing)?.text;
        return Ok(if text.contains("var.other") { format!("variable \"other\" {{}}\n\n{text}") } else { text });
    }
    let previous = pack.major.saturating_sub(1);
    let schemas = source.schema_set(&dir.address, previous..=previous, &BTreeSet::new())?;
    let versions = Versions::for_rule(pack, rule);
    let example = Writer::new(pack, &schemas, rule, None, &versions).and_then(|writer| {
        [Form::Literal, Form::Reference].into_iter().find_map(|form| writer.example(form, "example"))
    });
    let text = example.ok_or_else(missing)?.text;
    let variable = if text.contains("var.other") { "variable \"other\" {}\n\n" } else { "" };
    let is_implied = dir.address == format!("hashicorp/{}", dir.provider);
    let requirement = if is_implied { String::new() } else { requirement(&dir.address, None) + "\n" };
    Ok(format!("{requirement}{variable}{text}"))
}

/// The file that already holds a finished rule for this type.
fn file_of_type(pack: &Pack, type_name: &str) -> Option<String> {
    let rule = pack.rules.iter().find(|rule| rule.type_name == type_name && !rule.draft)?;
    Some(Path::new(&*rule.origin.file).file_name()?.to_str()?.to_owned())
}

/// `<stem>.toml`, unless creating that would replace `pack.toml` or an embedded file.
fn file_named(dir: &PackDir, stem: &str) -> String {
    let name = format!("{stem}.toml");
    let is_embedded = embedded(&format!("{}/v{}/{name}", directory_of(&dir.provider), dir.major)).is_some();
    if stem == "pack" || is_embedded && !dir.dir.join(&name).exists() { format!("{stem}_more.toml") } else { name }
}
