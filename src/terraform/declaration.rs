//! A root's backend: as its code declares it, and as an earlier `init` left it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Error, Flavor, Options};
use crate::base::text::decode_lossy;
use crate::hcl::{Body, Document, Expr, Item, Replacements};
use crate::project::walk::{is_json, is_override};

/// Arguments by name. `Value::Null` stands for a value that is not a literal.
pub type Settings = BTreeMap<String, Value>;

/// The arguments of a `workspaces` block that spell a workspace's name, or a part of it.
const NAMING: [&str; 2] = ["name", "prefix"];

/// A root's `backend` or `cloud` block.
#[derive(Clone, Debug, Default)]
pub struct Declaration {
    /// The backend's type, or `cloud`. A root that declares none has `local`.
    pub kind: String,
    pub settings: Settings,
    /// The name and content of a file that declares this backend and nothing else.
    pub(super) block: Option<(&'static str, String)>,
    /// Likewise, files with the root's variables, locals and encryption. See [`Self::with_values`].
    pub(super) values: Vec<(String, String)>,
    pub is_encrypted: bool,
    /// The argument of `workspaces` that is no literal, and a local backend whose `path` is the same expression.
    /// OpenTofu can evaluate that one without meeting the server.
    pub(super) computed_workspaces: Option<(&'static str, Box<Declaration>)>,
}

/// What `init` stored in a data directory. Its `config` holds secrets in clear.
#[derive(Clone, Deserialize)]
pub struct Initialised {
    #[serde(rename = "type")]
    pub kind: String,
    pub config: Settings,
}

impl Initialised {
    pub const FILE: &str = "terraform.tfstate";

    pub fn read(data_dir: &Path) -> Option<Self> {
        #[derive(Deserialize)]
        struct Stored {
            backend: Initialised,
        }
        let stored: Stored = serde_json::from_slice(&fs::read(data_dir.join(Self::FILE)).ok()?).ok()?;
        Some(stored.backend)
    }
}

impl Declaration {
    pub fn read(root: &Path, flavor: Flavor) -> Result<Self, Error> {
        // Only files that match are parsed, so that a syntax error elsewhere does not put the state out of reach.
        static MAY_DECLARE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r#"\bbackend\b\s*["\w/]|\bcloud"?\s*[{:]"#).unwrap());
        let mut found = Self { kind: "local".to_owned(), ..Self::default() };
        for path in &configuration_files(root, flavor)? {
            let text = read_text(path)?;
            if MAY_DECLARE.is_match(&text) {
                let declared = if is_json(path) { from_json(path, &text)? } else { from_native(&parse(path, &text)?) };
                found = declared.unwrap_or(found);
            }
        }
        Ok(found)
    }

    /// Adds the encryption of the state, and the variables and locals that it or the backend may refer to. Only
    /// OpenTofu has these. `is_encrypted` says that the environment may set encryption up.
    pub(super) fn with_values(mut self, root: &Path, flavor: Flavor, is_encrypted: bool) -> Result<Self, Error> {
        if flavor != Flavor::OpenTofu {
            return Ok(self);
        }
        let read = |path: PathBuf| Ok((read_text(&path)?, path));
        let files = configuration_files(root, flavor)?.into_iter().map(read).collect::<Result<Vec<_>, Error>>()?;
        self.is_encrypted = is_encrypted;
        for (text, path) in files.iter().filter(|(text, _)| text.contains("encryption")) {
            self.is_encrypted |= values_of(path, text).is_ok_and(|values| values.has_encryption);
        }
        for (text, path) in files.iter().filter(|_| self.is_encrypted || self.has_expressions()).collect::<Vec<_>>() {
            // The end of the name tells the syntax, and whether it is an override.
            let name = format!("values_{}", path.file_name().unwrap_or_default().display());
            self.values.push((name, values_of(path, text)?.text));
        }
        Ok(self)
    }

    /// Returns the block's settings with `-backend-config` applied, and then the settings that are in effect. Without
    /// that flag, the latter include those that the user's last `init` stored.
    pub fn resolve(&self, root: &Path, options: &Options) -> Result<(Settings, Settings), Error> {
        let (flags, mut given) = (options.all_backend_config(), self.settings.clone());
        for entry in &flags {
            match entry.split_once('=') {
                Some((key, value)) => given.extend([(key.to_owned(), value.into())]),
                None => given.extend(read_settings(&root.join(entry))?),
            }
        }
        let applies = |stored: &Initialised| self.is_explicit() && stored.kind == self.kind && flags.is_empty();
        let stored = Initialised::read(&options.data_dir(root)).filter(applies);
        let effective = stored.into_iter().flat_map(|stored| stored.config).chain(given.clone()).collect();
        Ok((given, effective))
    }

    /// Whether the code has a `backend` or `cloud` block.
    pub fn is_explicit(&self) -> bool {
        self.block.is_some()
    }

    /// Whether a setting is no literal.
    pub fn has_expressions(&self) -> bool {
        fn is_expression(value: &Value) -> bool {
            match value {
                Value::Null => true,
                Value::String(text) => text.contains("${"),
                Value::Array(items) => items.iter().any(is_expression),
                Value::Object(entries) => entries.values().any(is_expression),
                _ => false,
            }
        }
        self.settings.values().any(is_expression)
    }

    /// Whether variables may decide where the state is, or how it is encrypted.
    pub fn uses_variables(&self) -> bool {
        !self.values.is_empty()
    }
}

/// The variables, locals and encryption of one file, in its syntax.
struct Values {
    text: String,
    has_encryption: bool,
}

fn values_of(path: &Path, text: &str) -> Result<Values, Error> {
    const KEPT: [&str; 2] = ["variable", "locals"];
    if is_json(path) {
        let file: Value = super::json::parse(text.as_bytes(), &path.display().to_string())?;
        let entries = || objects(&file).flatten();
        let settings = entries().filter(|(name, _)| *name == "terraform").flat_map(|(_, block)| objects(block));
        let encryption = settings.filter_map(|block| block.get("encryption")).next();
        let kept =
            entries().filter(|(name, _)| KEPT.contains(&name.as_str())).map(|(name, body)| json!({ name: body }));
        let kept = kept.chain(encryption.map(|block| json!({ "terraform": { "encryption": block } })));
        return Ok(Values { text: Value::from_iter(kept).to_string(), has_encryption: encryption.is_some() });
    }
    let document = parse(path, text)?;
    let kept = document.body.items.iter().enumerate().filter(|(_, item)| KEPT.contains(&item.name()));
    let kept = kept.map(|(index, _)| format!("{}\n", document.source_of(index)));
    let encryption = setting(&document, &["encryption"]);
    Ok(Values { text: kept.chain(encryption.and_then(alone)).collect(), has_encryption: encryption.is_some() })
}

/// The files of a module that this binary reads, overrides last.
fn configuration_files(dir: &Path, flavor: Flavor) -> Result<Vec<PathBuf>, Error> {
    let entries = fs::read_dir(dir).map_err(Error::at(dir))?;
    let names: Vec<String> = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    let is_read = |name: &&String| {
        let (name, json) = name.strip_suffix(".json").map_or((name.as_str(), ""), |native| (native, ".json"));
        match (name.rsplit_once('.'), flavor) {
            (Some((_, "tf")), Flavor::Terraform) | (Some((_, "tofu")), Flavor::OpenTofu) => true,
            (Some((stem, "tf")), Flavor::OpenTofu) => !dir.join(format!("{stem}.tofu{json}")).exists(),
            _ => false,
        }
    };
    let visible = names.iter().filter(|name| !name.starts_with('.'));
    let mut paths: Vec<_> = visible.filter(is_read).map(|name| dir.join(name)).filter(|path| path.is_file()).collect();
    paths.sort_by_cached_key(|path| (is_override(path), path.clone()));
    Ok(paths)
}

/// The top-level arguments of a variables file or a `-backend-config` file.
pub fn read_settings(path: &Path) -> Result<Settings, Error> {
    let text = read_text(path)?;
    if is_json(path) {
        return super::json::parse(text.as_bytes(), &path.display().to_string());
    }
    Ok(settings(&parse(path, &text)?.body))
}

fn read_text(path: &Path) -> Result<String, Error> {
    Ok(decode_lossy(&fs::read(path).map_err(Error::at(path))?).replace("\r\n", "\n"))
}

fn parse(path: &Path, text: &str) -> Result<Document, Error> {
    Document::parse(text.as_bytes())
        .map_err(|error| Error::unusable(format!("{}:{}", path.display(), error.line), "is not valid HCL. Correct it"))
}

/// The first block with one of these names in a `terraform` block.
fn setting<'a>(document: &'a Document, names: &[&str]) -> Option<&'a Item> {
    let mut items = document.body.blocks("terraform").flat_map(|block| &block.body.items);
    items.find(|item| item.as_block().is_some() && names.contains(&item.name()))
}

/// The text of a `terraform` block with only this item.
fn alone(item: &Item) -> Option<String> {
    let block = Item::block("terraform", &[], vec![item.duplicate()]);
    String::from_utf8(Document::parse(b"terraform {}\n").ok()?.render(&Replacements::from([(0, vec![&block])])).bytes)
        .ok()
}

fn from_native(document: &Document) -> Option<Declaration> {
    let item = setting(document, &["backend", "cloud"])?;
    let block = item.as_block()?;
    let computed = |key| {
        let value = block.body.blocks("workspaces").next()?.body.value(key).filter(|value| value.value().is_none())?;
        let local = format!("terraform {{\n  backend \"local\" {{\n    path = {}\n  }}\n}}\n", value.text());
        Some((key, Box::new(Declaration { block: Some(("backend.tf", local)), ..Declaration::default() })))
    };
    Some(Declaration {
        computed_workspaces: NAMING.into_iter().find_map(computed),
        kind: if block.ident() == "cloud" { "cloud" } else { block.label(0) }.to_owned(),
        settings: settings(&block.body),
        block: Some(("backend.tf", alone(item)?)),
        ..Declaration::default()
    })
}

fn settings(body: &Body) -> Settings {
    // A heredoc is not a literal, but it may hold a secret, so its text is kept.
    let literal = |value: &Expr| {
        let heredoc =
            || Some(value.text().strip_prefix("<<")?.split_once('\n')?.1.trim_end().rsplit_once('\n')?.0.into());
        value.value().or_else(heredoc).unwrap_or_default()
    };
    let nested = |item: &Item| Some(settings(&item.as_block()?.body).into_iter().collect());
    let entry = |item: &Item| Some((item.name().to_owned(), item.value().map(literal).or_else(|| nested(item))?));
    body.items.iter().filter_map(entry).collect()
}

/// Wherever JSON syntax takes an object, it takes a list of them too.
fn objects(value: &Value) -> impl Iterator<Item = &serde_json::Map<String, Value>> {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice).iter().filter_map(Value::as_object)
}

fn from_json(path: &Path, text: &str) -> Result<Option<Declaration>, Error> {
    let file: Value = super::json::parse(text.as_bytes(), &path.display().to_string())?;
    let mut blocks = objects(&file).filter_map(|file| file.get("terraform")).flat_map(objects).flatten();
    Ok(blocks.find_map(|(name, block)| {
        let (kind, body) = match name.as_str() {
            "backend" => objects(block).flatten().next()?,
            "cloud" => (name, block),
            _ => return None,
        };
        let computed = |key| {
            let mut workspaces = objects(body).filter_map(|body| body.get("workspaces")).flat_map(objects);
            let value = workspaces.next()?.get(key)?.as_str().filter(|text| text.contains("${"))?;
            let local = json!({ "terraform": { "backend": { "local": { "path": value } } } }).to_string();
            Some((key, Box::new(Declaration { block: Some(("backend.tf.json", local)), ..Declaration::default() })))
        };
        Some(Declaration {
            computed_workspaces: NAMING.into_iter().find_map(computed),
            kind: kind.clone(),
            settings: objects(body).flatten().map(|(key, value)| (key.clone(), value.clone())).collect(),
            block: Some(("backend.tf.json", json!({ "terraform": { name: block } }).to_string())),
            ..Declaration::default()
        })
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::terraform::Scratch;

    #[test]
    fn an_override_wins_and_each_binary_reads_its_own_files() {
        let root = Scratch::new().unwrap();
        let kind = |flavor| Declaration::read(root.path(), flavor).unwrap().kind;
        assert_eq!(kind(Flavor::Terraform), "local");
        root.write("z.tf", "\u{feff}terraform {\r\n  backend \"s3\" {\r\n    key = \"k\"\r\n  }\r\n}\r\n").unwrap();
        root.write("z.tofu", "terraform {\n  cloud {}\n}\n").unwrap();
        assert_eq!([kind(Flavor::Terraform), kind(Flavor::OpenTofu)], ["s3", "cloud"]);
        root.write("a_override.tf.json", r#"{"terraform": [{"backend": {"http": {"address": "x"}}}]}"#).unwrap();
        let declared = Declaration::read(root.path(), Flavor::Terraform).unwrap();
        assert_eq!((declared.kind.as_str(), &declared.settings["address"]), ("http", &json!("x")));
    }
}
