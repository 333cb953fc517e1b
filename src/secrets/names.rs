//! The names under which secrets stand.

use std::sync::LazyLock;

use regex::Regex;

/// How sure it is that a value is secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Certainty {
    /// It may as well be a secret's name, or a harmless part of it such as a host.
    Possible,
    Certain,
}

/// How a name shows that its value is secret.
#[derive(Clone, Copy, PartialEq)]
enum Sign {
    /// The name ends in this, and its value is certainly secret.
    Ending,
    /// The name has this pattern anywhere, and its value may be secret.
    Part,
    /// The name has this pattern as a whole word. Its value is certainly secret if that is the last word.
    Word,
}

/// Each row has alternatives in snake case, separated by `|`.
const SECRET_NAMES: &[(Sign, &str)] = &[
    (Sign::Ending, "pass_?phrase|passwd|pass_?words?|secret|token|credentials?|conn(ection)?_?str(ing)?"),
    (Sign::Ending, "client_?certificate|key_?material|private_?key_?(pem|openssh)|(webhook|sas)_?ur[il]"),
    (Sign::Ending, "(access|account|api|auth|client|customer|encryption|licen[cs]e|master|private)_?key"),
    (Sign::Ending, "(secret|shared|signing|storage|subscription)_?key|secret_?(string|value)|auth_?string"),
    (Sign::Part, "passw|pass_?phrase|passcode|secret|sensitive|token|credential|authorization|bearer"),
    (Sign::Part, "conn(ection)?_?str|webhook|key_?material|client_?cert|pkcs12|kube_?(admin_?)?config_?raw"),
    (Sign::Part, "(api|access|account|private|shared|licen[cs]e|master|primary|secondary|client)_?key"),
    (Sign::Part, "(encryption|customer|signing|auth|app|admin|storage|service|subscription)_?key"),
    (Sign::Part, "(instrumentation|routing|integration|application|activation|tls|ssl|hmac)_?key"),
    (Sign::Part, "certificate_?(blob|data|pem)|key_?(data|pem)|(basic|registry)_?auth"),
    (Sign::Word, "pass|pwd?|psk|pat|sas|dsn|pfx|p12|jwt|creds"),
];

/// Names that only speak of a secret, such as `secret_id`.
const ABOUT_A_SECRET: &str = concat!(
    "_(ids?|arns?|names?|enabled|type|version|length|permissions|path|file|policy|days|mode|validity|ref)$|",
    "_(prefix|suffix|count|ttl|description|location|region|required|thumbprint)$|",
    "^(enable|disable|allow|require|skip|manage|use|http)_",
);

fn alternatives(sign: Sign) -> String {
    SECRET_NAMES.iter().filter(|(other, _)| *other == sign).map(|(_, row)| *row).collect::<Vec<_>>().join("|")
}

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

/// What a name says of the value under it. `None` for an innocent name.
pub fn judge_name(name: &str) -> Option<Certainty> {
    static CERTAIN: LazyLock<Regex> =
        LazyLock::new(|| compile(&format!("({}|(^|_)({}))$", alternatives(Sign::Ending), alternatives(Sign::Word))));
    static POSSIBLE: LazyLock<Regex> =
        LazyLock::new(|| compile(&format!("{}|(^|_)({})_", alternatives(Sign::Part), alternatives(Sign::Word))));
    static ABOUT: LazyLock<Regex> = LazyLock::new(|| compile(ABOUT_A_SECRET));
    // Nearly every name is innocent, and this finds that out without a copy.
    if !mentions_secret(name) {
        return None;
    }
    let name = snake_case(name);
    if CERTAIN.is_match(&name) {
        return Some(Certainty::Certain);
    }
    (POSSIBLE.is_match(&name) && !ABOUT.is_match(&name)).then_some(Certainty::Possible)
}

/// The same where the value is known to be `text`. A `pat` is an access token, unless it reads as a pattern.
pub fn judge_setting(name: &str, text: &str) -> Option<Certainty> {
    let is_pattern = || text.contains(['*', '^']) || text.contains("]+");
    judge_name(name).filter(|_| !(is_pattern() && snake_case(name).rsplit('_').next() == Some("pat")))
}

/// The attributes that may say what the attribute `name` holds, as `header_name` does for `header_value`.
pub fn paired_names(name: &str) -> impl Iterator<Item = String> {
    const ENDINGS: [(&str, [&str; 2]); 3] =
        [("value", ["name", "key"]), ("Value", ["Name", "Key"]), ("VALUE", ["NAME", "KEY"])];
    let pair = ENDINGS.into_iter().find_map(|(value, names)| Some((name.strip_suffix(value)?, names)));
    pair.into_iter().flat_map(|(prefix, names)| names.map(|ending| format!("{prefix}{ending}")))
}

/// Whether an attribute can be among the [`paired_names`] of another.
pub fn is_paired_name(name: &str) -> bool {
    ["name", "Name", "NAME", "key", "Key", "KEY"].iter().any(|ending| name.ends_with(ending))
}

/// Whether the value under this name is certainly secret, so that it is masked wherever else it occurs.
pub fn holds_secret(name: &str) -> bool {
    judge_name(name) == Some(Certainty::Certain)
}

/// Whether the value under this name may be secret, so that it is masked where it stands.
pub fn may_hold_secret(name: &str) -> bool {
    judge_name(name).is_some()
}

/// Whether `text` has anything in it that [`may_hold_secret`] could accept, in any spelling.
pub fn mentions_secret(text: &str) -> bool {
    static MENTION: LazyLock<Regex> = LazyLock::new(|| {
        let parts = [Sign::Ending, Sign::Part].map(alternatives).join("|").replace("_?", "[^a-z0-9]?");
        compile(&format!("(?i:{parts})|(?i:{})([^a-z0-9]|$)", alternatives(Sign::Word)))
    });
    MENTION.is_match(text)
}

/// Whether every digest in a `tfhop-upgrade.json` leaves out the values under this name. This list is part of that
/// format and must not change. A record names whatever else its digests leave out.
pub fn is_never_digested(name: &str) -> bool {
    const ENDINGS: &str = "passphrase passwd password passwords secret token credential credentials conn_str \
        connection_string client_certificate key_material private_key_pem access_key api_key client_key customer_key \
        encryption_key private_key secret_key";
    static ENDING: LazyLock<Regex> = LazyLock::new(|| compile(&format!("({})$", ENDINGS.replace(' ', "|"))));
    ENDING.is_match(&name.to_ascii_lowercase())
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
        let certain = "ADMIN_PASSWORD primary_connection_string apiKey db-pass key_material client_certificate \
            storage_account_key pwd http_password preshared_key slack_webhook_url";
        let possible = "secrets primary_key client_certificate_data pfx_blob routing_key";
        let innocent = "secret_id bypass key partition_key http_tokens secret_prefix client_certificate_mode";
        for (names, expected) in
            [(certain, Some(Certainty::Certain)), (possible, Some(Certainty::Possible)), (innocent, None)]
        {
            names.split(' ').for_each(|name| assert_eq!(judge_name(name), expected, "{name}"));
        }
    }
}
