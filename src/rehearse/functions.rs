//! Rewrites the calls whose result would depend on where and when a rehearsal runs. Each would be a difference.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::SystemTime;

use regex::{Captures, Regex};
use sha2::{Digest, Sha256};

use crate::base::text::hex;
use crate::hcl::{Document, Expr, Replacements, quote, substitute};
use crate::project::walk::is_json;

/// What `plantimestamp()` gives in every plan of this run, in seconds since 1970.
static PLAN_TIME: LazyLock<u64> = LazyLock::new(|| SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs());

#[derive(Clone, Debug)]
pub struct Functions {
    /// The root of the file system, and its place in the copy.
    pub original_root: PathBuf,
    pub copied_root: PathBuf,
    /// Whether `abspath` stays as it is, because the directory that the code runs in has no original.
    pub keeps_abspath: bool,
    /// Where the rewritten templates are, once there are any. They cannot take the place of the files themselves, which
    /// may also be hashed or archived.
    pub templates: Option<PathBuf>,
}

impl Functions {
    /// A configuration file in either syntax. `None` if it stays as it is.
    pub fn in_code(&self, path: &Path, bytes: &[u8]) -> Option<Vec<u8>> {
        static STRING: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""(?:[^"\\]|\\.)*""#).expect("it is valid"));
        if !self.is_mentioned(&String::from_utf8_lossy(bytes)) {
            return None;
        }
        if is_json(path) {
            let rewrite = |found: &Captures| {
                let new = serde_json::from_str::<String>(&found[0]).ok().and_then(|text| self.in_template(&text));
                new.map_or_else(|| found[0].to_owned(), |text| serde_json::Value::String(text).to_string())
            };
            return Some(STRING.replace_all(str::from_utf8(bytes).ok()?, rewrite).into_owned().into_bytes());
        }
        let document = Document::parse(bytes).ok()?;
        let items = document.body.items.iter().cloned().enumerate();
        let mut items: Vec<_> = items.filter(|(index, _)| self.is_mentioned(document.source_of(*index))).collect();
        items.iter_mut().for_each(|(_, item)| item.map_values(&mut |value| self.rewrite(value)));
        let replacements: Replacements = items.iter().map(|(index, item)| (*index, vec![item])).collect();
        Some(document.render(&replacements).bytes)
    }

    /// The text of a template. `None` if it stays as it is, or is no template.
    pub fn in_template(&self, text: &str) -> Option<String> {
        const START: &str = "<<TFHOP_TEMPLATE\n";
        const END: &str = "\nTFHOP_TEMPLATE";
        let heredoc = self.is_mentioned(text).then(|| Expr::parse(&format!("{START}{text}{END}")).ok())??;
        Some(self.rewrite(&heredoc)?.text().strip_prefix(START)?.strip_suffix(END)?.to_owned())
    }

    /// The name under which the rewritten code looks for the template at this absolute path.
    pub fn template_name(path: &Path) -> String {
        hex(&Sha256::digest(slashed(path)))
    }

    fn is_mentioned(&self, text: &str) -> bool {
        text.contains("abspath")
            || text.contains("plantimestamp")
            || (self.templates.is_some() && text.contains("templatefile"))
    }

    fn rewrite(&self, expr: &Expr) -> Option<Expr> {
        let inner = expr.map_children(|_, child| self.rewrite(child));
        let call = inner.as_ref().unwrap_or(expr);
        let filled = |text: String, hole: &Expr| {
            substitute(&Expr::parse(&text).ok()?, &mut |node| (node.as_name() == Some("HOLE")).then(|| hole.clone()))
        };
        match (call.function_name().map(|name| name.trim_start_matches("core::")), &self.templates) {
            (Some("abspath"), _) if !self.keeps_abspath => {
                // Between slashes, `replace` takes its argument for a regular expression.
                let from = format!("/^{}./", regex::escape(&slashed(&self.copied_root)));
                filled(format!("replace(HOLE, {}, {})", quote(&from), quote(&slashed(&self.original_root))), call)
            }
            (Some("plantimestamp"), _) => {
                Expr::parse(&format!("timeadd(\"1970-01-01T00:00:00Z\", \"{}s\")", *PLAN_TIME)).ok()
            }
            (Some("templatefile"), Some(dir)) if call.children().len() == 2 => {
                let own = format!("join(\"/\", [{}, sha256(abspath(file))])", quote(&slashed(dir)));
                let path = filled(format!("[for file in [HOLE] : fileexists({own}) ? {own} : file][0]"), call.child(0));
                Some(call.with_child(0, path?))
            }
            _ => inner,
        }
    }
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace('\\', "/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_only_the_calls_in_a_template() {
        let functions =
            Functions { original_root: "/".into(), copied_root: "/copy".into(), keeps_abspath: false, templates: None };
        let template = |call: &str| format!("\u{feff}a \"$${{abspath(b)}}\\\r\n%{{ if c ~}}${{{call}}}%{{ endif }}");
        let expected = template(r#"replace(abspath(d), "/^/copy./", "/")"#);
        assert_eq!(functions.in_template(&template("abspath(d)")), Some(expected));
        assert_eq!(functions.in_template("import os\nos.path.abspath(x)\n"), None);
    }
}
