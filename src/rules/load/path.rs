//! The dotted paths of rule files.

pub fn parse_path(text: &str) -> Option<Vec<String>> {
    text.split('.').map(|name| is_name(name).then(|| name.to_owned())).collect()
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_' || b == b'-')
}
