//! The names and shapes by which a secret is recognised in code.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use memchr::memmem::Finder;
use regex::Regex;
use regex::bytes::Regex as ByteRegex;

/// Anywhere in a name in snake case.
const PARTS: &str = concat!(
    "passw|passphrase|secret|sensitive|token|credential|authorization|conn(ection)?_?str|webhook|",
    "(api|access|account|private|shared|licen[cs]e|master|primary|secondary|client|encryption|customer|signing|",
    "auth|app|admin|storage|service|subscription|instrumentation|routing)_?key",
);
/// Only as whole words of one.
const WORDS: &str = "pass|pwd?|psk|pat|sas|dsn";

/// Secrets that show by their form. The groups are the secret.
const FORMS: &str = concat!(
    r#"(?i:passw(?:or)?d|pwd|secret|token|accountkey|accesskey|api_?key|sig)=([^\s;&"'$\\][^\s;&"'\\]{3,})|"#,
    r#"://[^\s:/@"]*:([0-9]+|[0-9]*[^\s@/"$0-9][^\s@"]*)@|(?:Bearer|Basic) ([A-Za-z0-9._~+/=-]{16,})|"#,
    r"PRIVATE KEY-----((?s:.*?))-----END|",
    r"((?:AKIA|ASIA)[A-Z0-9]{16}|gh[pousr]_[A-Za-z0-9]{30,}|xox[abprs]-[A-Za-z0-9-]{10,})",
);

static FORM: LazyLock<ByteRegex> = LazyLock::new(|| pattern(FORMS));

fn pattern(text: &str) -> ByteRegex {
    ByteRegex::new(&format!("(?-u){text}")).expect("the pattern is valid")
}

/// In lower case, a piece of every name and of every form. Short ones among long ones slow a search several times.
const STEMS: [&str; 2] = [
    "pass secre secures sensitive ephemeral token credential authoriz conn webhook sig= bearer basic akia asia ghp_ \
    gho_ ghu_ ghs_ ghr_",
    "psk pat sas dsn key :// xox",
];
const SHORT_STEM: &str = "pw";

/// What a quick look at a text cannot rule out. For most files that is nothing, which spares reading them closely.
#[derive(Clone, Copy, Default)]
pub struct Suspicion {
    pub of_name: bool,
    pub of_form: bool,
}

impl Suspicion {
    pub fn of(text: &str) -> Self {
        static SEARCHES: LazyLock<[AhoCorasick; 2]> = LazyLock::new(|| {
            let search =
                |stems: &str| AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(stems.split(' '));
            STEMS.map(|stems| search(stems).expect("the stems are few"))
        });
        static SHORT: LazyLock<Finder> = LazyLock::new(|| Finder::new(SHORT_STEM));
        static NAME: LazyLock<ByteRegex> = LazyLock::new(|| {
            let parts = PARTS.replace("_?", "[^a-z0-9]{0,4}");
            pattern(&format!("(?i:{parts}|ephemeral|securestring)|(?i:{WORDS})(?:[^a-z0-9]|$)"))
        });
        let (bytes, lower) = (text.as_bytes(), text.to_ascii_lowercase());
        let stems = SEARCHES.iter().flat_map(|search| search.find_iter(&lower)).map(|stem| stem.start());
        let (mut found, mut line) = (Self::default(), 0..0);
        for stem in stems.chain(SHORT.find_iter(lower.as_bytes())) {
            if line.contains(&stem) {
                continue;
            }
            let start = memchr::memrchr(b'\n', &bytes[..stem]).unwrap_or_default();
            line = start..memchr::memchr(b'\n', &bytes[stem..]).map_or(bytes.len(), |end| stem + end);
            let code = &bytes[line.clone()];
            found.of_name = found.of_name || NAME.is_match(code);
            // A key block is the one form that spans lines.
            found.of_form = found.of_form
                || FORM.is_match(code)
                || memchr::memchr_iter(b'K', code).any(|at| code[at..].starts_with(b"KEY-----"));
        }
        found
    }
}

pub fn by_form(text: &str) -> impl Iterator<Item = Range<usize>> {
    FORM.captures_iter(text.as_bytes()).filter_map(|form| Some(form.iter().skip(1).flatten().next()?.range()))
}

/// The values of secret settings in a string or comment: a command line, a connection string, YAML or escaped JSON.
pub fn settings(text: &str) -> impl Iterator<Item = Range<usize>> {
    static SETTING: LazyLock<Regex> = LazyLock::new(|| {
        let (name, quote) = ("[A-Za-z][A-Za-z0-9_-]*", r#"\\?["']"#);
        let quoted = r#"\\?"([^"\\\n]+)|'([^'\n]+)"#;
        let before = format!("--({name}) |({name})(?:(?:{quote})? *= *|{quote}: *|: +)");
        Regex::new(&format!(r#"(?:{before})(?:{quoted}|([^ \t\r\n;&,"'\\{{\[(=-][^ \t\r\n;&,"'\\]{{3,}}))"#))
            .expect("the pattern is valid")
    });
    static CODE: LazyLock<ByteRegex> =
        LazyLock::new(|| pattern(r"^(\$|(var|local|data|module|each|[a-z0-9]+_\w+)\.|\w+\(|(true|false|null)$)"));
    let is_suspect = text.bytes().any(|byte| matches!(byte, b'=' | b':' | b'-')) && Suspicion::of(text).of_name;
    is_suspect.then(|| SETTING.captures_iter(text)).into_iter().flatten().filter_map(|setting| {
        let mut groups = setting.iter().skip(1).flatten();
        let (name, value) = (groups.next()?, groups.next()?);
        (is_secret_name(name.as_str()) && !CODE.is_match(value.as_str().as_bytes())).then(|| value.range())
    })
}

pub fn is_secret_name(name: &str) -> bool {
    static SECRET: LazyLock<ByteRegex> = LazyLock::new(|| pattern(&format!("{PARTS}|(^|_)({WORDS})($|_)")));
    /// Names that speak of a secret without holding one.
    static ABOUT_ONE: LazyLock<ByteRegex> = LazyLock::new(|| {
        pattern(concat!(
            "_(ids?|arns?|names?|enabled|type|version|length|permissions|path|file|policy|days|mode|validity|ref)$|",
            "^(enable|disable|allow|require|skip|manage|use|http)_",
        ))
    });
    let mut snake = String::with_capacity(name.len() + 4);
    let mut after_lower = false;
    for c in name.chars() {
        if c.is_ascii_uppercase() && after_lower {
            snake.push('_');
        }
        after_lower = c.is_ascii_lowercase();
        snake.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' });
    }
    SECRET.is_match(snake.as_bytes()) && !ABOUT_ONE.is_match(snake.as_bytes())
}
