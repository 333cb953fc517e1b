//! Finds secrets in plain text, whatever its syntax.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use regex::bytes::Regex as ByteRegex;

use super::names::may_hold_secret;

/// Passwords in URLs and connection strings, private keys and well-known tokens. Each group captures the secret.
const FORMS: &str = concat!(
    r#"(?i:passw(?:or)?d|pwd|secret|token|accountkey|accesskey|api_?key|sig)=([^\s;&"'$\\][^\s;&"'\\]{3,})|"#,
    r#"://[^\s:/@"]*:([0-9]+|[0-9]*[^\s@/"$0-9][^\s@"]*)@|(?:Bearer|Basic) ([A-Za-z0-9._~+/=-]{16,})|"#,
    r"PRIVATE KEY-----((?s:.*?))-----END|",
    r"((?:AKIA|ASIA)[A-Z0-9]{16}|gh[pousr]_[A-Za-z0-9]{30,}|xox[abprs]-[A-Za-z0-9-]{10,})",
);

/// Values that are a reference, a call or a keyword, and so hold no secret themselves.
const CODE: &str = r"^(\$|(var|local|data|module|each|[a-z0-9]+_\w+)\.|\w+\(|(true|false|null)$)";

/// Compiles a pattern in which `\s`, `\w` and upper and lower case are those of ASCII.
fn ascii_regex(pattern: &str) -> ByteRegex {
    ByteRegex::new(&format!("(?-u){pattern}")).expect("the pattern is valid")
}

/// The secrets that show by their form alone.
pub fn by_form(text: &str) -> impl Iterator<Item = Range<usize>> {
    static FORM: LazyLock<ByteRegex> = LazyLock::new(|| ascii_regex(FORMS));
    FORM.captures_iter(text.as_bytes()).filter_map(|form| Some(form.iter().skip(1).flatten().next()?.range()))
}

/// The values of secret settings in a string or comment: a command line, a connection string, YAML or escaped JSON.
pub fn settings(text: &str) -> impl Iterator<Item = Range<usize>> {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        let (name, quote) = ("[A-Za-z][A-Za-z0-9_-]*", r#"\\?["']"#);
        let before = format!("--({name}) |({name})(?:(?:{quote})? *= *|{quote}: *|: +)");
        let quoted = r#"\\?"([^"\\\n]+)|'([^'\n]+)"#;
        let bare = r#"([^ \t\r\n;&,"'\\{\[(=-][^ \t\r\n;&,"'\\]{3,})"#;
        Regex::new(&format!("(?:{before})(?:{quoted}|{bare})")).expect("the pattern is valid")
    });
    static IS_CODE: LazyLock<ByteRegex> = LazyLock::new(|| ascii_regex(CODE));
    SETTING.captures_iter(text).filter_map(|setting| {
        let mut groups = setting.iter().skip(1).flatten();
        let (name, value) = (groups.next()?, groups.next()?);
        (may_hold_secret(name.as_str()) && !IS_CODE.is_match(value.as_str().as_bytes())).then(|| value.range())
    })
}

/// The secret in a line of a YAML, INI or environment file, where a value runs to the end of the line.
pub fn line_setting(line: &str) -> Option<Range<usize>> {
    let (name, value) = line.split_once([':', '='])?;
    let is_nested = name.contains(['{', ',']) || value.trim().trim_matches(['"', '\'']).starts_with(['$', '{', '[']);
    let value = value.trim_start().trim_start_matches(['"', '\'']);
    let start = line.len() - value.len();
    let end = start + value.trim_end().trim_end_matches(['"', '\'', ',']).len();
    (!is_nested && may_hold_secret(name.trim().trim_matches('"'))).then_some(start..end)
}
