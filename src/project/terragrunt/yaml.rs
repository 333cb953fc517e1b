//! `yamldecode`, which many layouts keep their settings behind.

use serde_json::Value;
use yaml_rust2::{Yaml, YamlLoader};

use crate::hcl::to_text;

/// Aliases can double a document with each line, and the loader copies them.
const MAX_ALIASES: usize = 12;
/// The loader goes one call deeper for each level, and a level takes at least one character before a line's content.
const MAX_INDENT: usize = 128;

/// `None` for a text that is not understood.
pub fn decode(text: &str) -> Option<Value> {
    let is_alias = |word: &&str| word.starts_with('*') && word.len() > 1;
    let aliases = text.split([' ', '\t', '\n', '[', '{', ',']).filter(is_alias).count();
    let is_deep = |line: &str| line.len() - line.trim_start_matches([' ', '-', '?', ':']).len() > MAX_INDENT;
    if aliases > MAX_ALIASES || text.lines().any(is_deep) {
        return None;
    }
    match &YamlLoader::load_from_str(text).ok()?[..] {
        [] => Some(Value::Null),
        [document] => convert(document),
        _ => None,
    }
}

fn convert(yaml: &Yaml) -> Option<Value> {
    Some(match yaml {
        Yaml::Null => Value::Null,
        Yaml::Boolean(value) => (*value).into(),
        Yaml::Integer(number) => (*number).into(),
        Yaml::Real(_) => crate::hcl::from_number(yaml.as_f64()?)?.into(),
        Yaml::String(text) => text.as_str().into(),
        Yaml::Array(list) => list.iter().map(convert).collect::<Option<_>>()?,
        Yaml::Hash(map) => {
            // `<<` merges maps, which the loader leaves undone.
            let entry = |(key, value)| Some((to_text(&convert(key)?).filter(|key| key != "<<")?, convert(value)?));
            Value::Object(map.iter().map(entry).collect::<Option<_>>()?)
        }
        Yaml::Alias(_) | Yaml::BadValue => return None,
    })
}
