//! Finds secrets in plain text, whatever its syntax.

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use regex::Regex;
use regex::bytes::{Regex as ByteRegex, RegexSet};

use super::names::may_hold_secret;
use super::words::{is_generated, is_ordinary};

/// A pattern whose group captures a secret, and a test that the capture must pass.
type Form = (&'static str, fn(&str) -> bool);

const FORMS: [Form; 17] = [
    // Connection strings and queries.
    (r#"(?i:passw(?:or)?d|pwd|secret|token|accountkey|accesskey|api_?key|sig)=([^\s;&"'$\\][^\s;&"'\\]{3,})"#, any),
    (r"[?&](?:key|code|auth|signature|X-Amz-Signature)=([\w%+/=-]{16,})", any),
    // A password or a token in front of a host.
    (r#"://[^\s:/@"]*:((?:[0-9]+|[0-9]*[^\s@/"$0-9][^\s@"]*|@[^\s@/"]+)(?:@[^\s@/"?,]*)*)@"#, any),
    (r#":([^\s/"$][^\s"]*?)@(?:tcp[46]?|unix)\("#, any),
    (r#"(?:jdbc:oracle:\w+:|sqlplus (?:-\w+ )*)[^\s/@"]+/([^\s"$][^\s"]*)@"#, any),
    (r"://([\w-]{16,})[:@]", is_generated),
    // Whoever knows the path of a webhook can post to it.
    (
        concat!(
            r"(?:hooks\.(?:slack|zapier)\.com/\w+/|discord(?:app)?\.com/api/webhooks/|\.office(?:365)?\.com/webhook\w*/|",
            r#"api\.telegram\.org/bot|\.pagerduty\.com/(?:integration|x-ere)/)([^\s"'\\$][^\s"'\\]+)"#,
        ),
        any,
    ),
    (r"/(?:web)?hooks?/([\w-]{16,})", is_generated),
    (r"(?:Bearer|Basic) ([\w.~+/=-]{16,})|(?i:authorization): *[A-Za-z]+ ([\w.~+/=-]{6,})", is_unusual),
    // `curl -u user:password`, and the programs whose `-p` takes a password.
    (r#"\s(?:-u|-[a-zA-Z]*u +|--(?:proxy-)?user[ =]+)\\?["']?[^\s:"']*:([^\s"'\\$/][^\s"'\\]*)"#, is_no_id),
    (r#"\b(?:mysql\w*|sshpass|sqlcmd|login)(?: [^\n|;&]*?)? -[pP] ?\\?["']?([^\s"'\\$-][^\s"'\\]*)"#, is_no_id),
    // The same in a list of arguments.
    (
        concat!(
            r#""(?:-u|--(?:proxy-)?user)\\?",\s*\\?"[^\s:"]*:([^\s"\\$/][^\n"\\]*)|"#,
            r#""--?(?:\w+[.-])*(?:pass(?:wd|word|phrase)?|secret|token|api-?key)\\?",\s*\\?"([^\s"\\$-][^\n"\\]*)"#,
        ),
        is_no_id,
    ),
    // SQL, PowerShell and XML.
    (r#"(?:(?i:identified by)|PASSWORD|ConvertTo-SecureString(?: -String)?) \\?["']([^\n"'\\$][^\n"'\\]*)"#, any),
    (r"<\w*(?i:password|secret|token)>([^<\n$][^<\n]*)</", any),
    (r"PRIVATE KEY(?: BLOCK)?-----((?s:.*?))-----END", any),
    // Tokens that begin with their issuer's mark.
    (
        concat!(
            r"\b((?:AKIA|ASIA)[A-Z0-9]{16}|xox[a-z]-[\w-]{10,}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|",
            r"(?:gh[pousr]_|npm_|hf_|dapi|shp(?:at|ss)_|whsec_|do[opr]_v1_|[sr]k_(?:live|test)_|NRAK-)[A-Za-z0-9]{16,}|",
            r"(?:github_pat_|gl(?:pat|rt|dt|ptt)-|gl(?:sa|c)_|dckr_pat_|xapp-|tskey-|pypi-Ag|AIza|GOCSPX-|ya29\.|SG\.|",
            r"hv[sbr]\.|\w+\.atlasv1\.|sk-(?:proj|ant)-|AGE-SECRET-KEY-|[\w~.]{3}[78]Q~)[\w.~-]{16,})",
        ),
        any,
    ),
    // A key of any other name, if it looks like one.
    (r#"(?i:key)(?:\\?")? *[=:] *(?:\\?["'])?([\w+/=-]{16,})(?:[\s"'\\;&,]|$)|\b(sk-\w{20,})"#, is_generated),
];

/// Values that are a reference, a call, a keyword or a type, and so hold no secret themselves.
const CODE: &str =
    r"^(\$|(var|local|data|module|each|[a-z0-9]+_\w+)\.|\w+\(|(true|false|null|string|number|bool)[\s})]*$)";

fn any(_: &str) -> bool {
    true
}

fn is_unusual(text: &str) -> bool {
    !is_ordinary(text.trim_end_matches('.'))
}

/// Short numbers are ports, or the ids of users and groups.
fn is_no_id(text: &str) -> bool {
    text.len() > 5 || !text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A pattern in which `\s`, `\w` and upper and lower case are those of ASCII.
fn ascii(pattern: &str) -> String {
    format!("(?-u){pattern}")
}

fn ascii_regex(pattern: &str) -> ByteRegex {
    ByteRegex::new(&ascii(pattern)).expect("the pattern is valid")
}

/// The secrets that show by their form alone.
pub fn by_form(text: &str) -> impl Iterator<Item = Range<usize>> {
    static ANY: LazyLock<ByteRegex> = LazyLock::new(|| ascii_regex(&FORMS.map(|(pattern, _)| pattern).join("|")));
    static ALL: LazyLock<RegexSet> =
        LazyLock::new(|| RegexSet::new(FORMS.map(|(pattern, _)| ascii(pattern))).expect("the patterns are valid"));
    static EACH: [OnceLock<ByteRegex>; FORMS.len()] = [const { OnceLock::new() }; FORMS.len()];
    // Most text has no form, which a single pattern finds out quickest. Each form that occurs then has a pass of its
    // own, because they can overlap.
    let present = ANY.is_match(text.as_bytes()).then(|| ALL.matches(text.as_bytes()));
    present.into_iter().flatten().flat_map(move |index| {
        let (pattern, accepts) = FORMS[index];
        let found = EACH[index].get_or_init(|| ascii_regex(pattern)).captures_iter(text.as_bytes());
        let spans = found.filter_map(|form| Some(form.iter().skip(1).flatten().next()?.range()));
        spans.filter(move |span| text.get(span.clone()).is_some_and(|secret| accepts(secret) && !is_elided(secret)))
    })
}

/// tfhop's own commands have `...` in place of a value, a format has `%s`, and text may be masked twice.
fn is_elided(value: &str) -> bool {
    value.starts_with("...") || matches!(value, super::MASK | "%s" | "%v")
}

/// The values of secret settings in a string or comment: a command line, a connection string, YAML or escaped JSON.
pub fn settings(text: &str) -> Vec<Range<usize>> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        let (name, quote) = ("[A-Za-z][A-Za-z0-9_-]*", r#"\\?["']"#);
        Regex::new(&format!("--({name}) |({name})(?:(?:{quote})? *= *|{quote}: *|: +)")).expect("the pattern is valid")
    });
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        let quoted = r#"\\?"([^"\\\n]+)|'([^'\n]+)"#;
        let bare = r#"([^ \t\r\n;&,"'\\{\[(=-][^ \t\r\n;&,"'\\]{3,})"#;
        Regex::new(&format!("^(?:{quoted}|{bare})")).expect("the pattern is valid")
    });
    static IS_CODE: LazyLock<ByteRegex> = LazyLock::new(|| ascii_regex(CODE));
    let (mut found, mut at) = (Vec::new(), 0);
    // A value is skipped only after a secret name. Any other may be a setting itself, as in `--set db.pass=x`.
    while let Some(before) = NAME.find_at(text, at) {
        at = before.end();
        let name = before.as_str().trim_matches(|c: char| !c.is_ascii_alphanumeric());
        let value = may_hold_secret(name).then(|| VALUE.captures(&text[at..])).flatten();
        let Some(value) = value.and_then(|value| value.iter().skip(1).flatten().next()) else { continue };
        // As in `attribute "password": value must be known`.
        let is_sentence = before.as_str().ends_with(": ") && value.start() == 0 && !is_unusual(value.as_str());
        if !(is_sentence || is_elided(value.as_str()) || IS_CODE.is_match(value.as_str().as_bytes())) {
            found.push(at + value.start()..at + value.end());
        }
        at += value.end();
    }
    found
}

/// The secrets that are recognised even in a sentence, where a colon after a name means little: forms, and
/// `NAME=VALUE`.
pub fn in_sentence(text: &str) -> impl Iterator<Item = Range<usize>> {
    let is_assigned = |span: &Range<usize>| text[..span.start].trim_end_matches(['"', '\'', '\\']).ends_with('=');
    by_form(text).chain(settings(text).into_iter().filter(is_assigned))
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
