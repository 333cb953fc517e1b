//! The names under which secrets stand.

use std::sync::LazyLock;

use regex::Regex;

/// How a name shows that its value is secret.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    /// The name ends in this, and its value is certainly secret. The digests in committed records leave these names
    /// out, so they are part of a stored format and must not change.
    Ending,
    /// The name has this pattern anywhere, and its value may be secret.
    Part,
    /// The name has this pattern as a whole word, and its value may be secret.
    Word,
}

/// Each row has alternatives in snake case, separated by `|`.
const SECRET_NAMES: [(Sign, &str); 9] = [
    (Sign::Ending, "passphrase|passwd|password|passwords|secret|token|credential|credentials"),
    (Sign::Ending, "conn_str|connection_string|client_certificate|key_material|private_key_pem"),
    (Sign::Ending, "access_key|api_key|client_key|customer_key|encryption_key|private_key|secret_key"),
    (Sign::Part, "passw|passphrase|secret|sensitive|token|credential|authorization"),
    (Sign::Part, "conn(ection)?_?str|webhook"),
    (Sign::Part, "(api|access|account|private|shared|licen[cs]e|master|primary|secondary|client)_?key"),
    (Sign::Part, "(encryption|customer|signing|auth|app|admin|storage|service|subscription)_?key"),
    (Sign::Part, "(instrumentation|routing)_?key"),
    (Sign::Word, "pass|pwd?|psk|pat|sas|dsn"),
];

/// Names that only speak of a secret, such as `secret_id`.
const ABOUT_A_SECRET: &str = concat!(
    "_(ids?|arns?|names?|enabled|type|version|length|permissions|path|file|policy|days|mode|validity|ref)$|",
    "^(enable|disable|allow|require|skip|manage|use|http)_",
);

fn alternatives(sign: Sign) -> String {
    SECRET_NAMES.iter().filter(|(other, _)| *other == sign).map(|(_, row)| *row).collect::<Vec<_>>().join("|")
}

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// Whether the value under this name is certainly secret, so that it is masked wherever else it occurs.
pub fn holds_secret(name: &str) -> bool {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| compile(&format!("({})$", alternatives(Sign::Ending))));
    SECRET.is_match(&name.to_ascii_lowercase())
}

/// Whether the value under this name may be secret, so that it is masked where it stands.
pub fn may_hold_secret(name: &str) -> bool {
    static SECRET: LazyLock<Regex> =
        LazyLock::new(|| compile(&format!("{}|(^|_)({})($|_)", alternatives(Sign::Part), alternatives(Sign::Word))));
    static ABOUT: LazyLock<Regex> = LazyLock::new(|| compile(ABOUT_A_SECRET));
    let name = snake_case(name);
    SECRET.is_match(&name) && !ABOUT.is_match(&name)
}

/// Whether `text` has anything in it that [`may_hold_secret`] could accept, in any spelling.
pub fn mentions_secret(text: &str) -> bool {
    static MENTION: LazyLock<Regex> = LazyLock::new(|| {
        let parts = alternatives(Sign::Part).replace("_?", "[^a-z0-9]?");
        compile(&format!("(?i:{parts})|(?i:{})([^a-z0-9]|$)", alternatives(Sign::Word)))
    });
    MENTION.is_match(text)
}

/// Turns `apiKey` and `API-Key` into `api_key`.
fn snake_case(name: &str) -> String {
    let mut snake = String::new();
    let mut follows_lowercase = false;
    for c in name.chars() {
        if c.is_ascii_uppercase() && follows_lowercase {
            snake.push('_');
        }
        follows_lowercase = c.is_ascii_lowercase();
        snake.push(if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' });
    }
    snake
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_judged_at_two_strengths() {
        for (name, is_certain, is_possible) in [
            ("ADMIN_PASSWORD", true, true),
            ("primary_connection_string", true, true),
            ("apiKey", false, true),
            ("db-pass", false, true),
            ("key_material", true, false),
            ("manage_master_user_password", true, false),
            ("secret_id", false, false),
            ("bypass", false, false),
            ("key", false, false),
        ] {
            assert_eq!((holds_secret(name), may_hold_secret(name)), (is_certain, is_possible), "{name}");
        }
    }
}
