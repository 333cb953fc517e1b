//! The places in parsed code that take a secret.

pub use super::composed::secret_pieces;
use super::names::{Certainty, judge_name, judge_setting, may_hold_secret, paired_names};
use crate::hcl::{Block, Expr, Kind};

/// Attributes that hold a secret if their block or object is about one.
pub(super) const PAYLOADS: [&str; 8] =
    ["value", "default", "data", "binary_data", "data_json", "content", "plaintext", "text"];

/// Whether a variable or an output is declared sensitive or ephemeral.
pub fn is_marked(block: &Block) -> bool {
    let is_set = |flag| block.body.value(flag).is_some_and(|value| value.as_bool() != Some(false));
    is_set("sensitive") || is_set("ephemeral")
}

/// What a `variable` block says of the variable's values.
pub fn judge_variable(block: &Block) -> Option<Certainty> {
    if is_marked(block) { Some(Certainty::Certain) } else { judge_name(block.label(0)) }
}

/// What an attribute's name, or the block around it, says of its value.
pub fn judge_attribute(block: &Block, name: &str, value: &Expr) -> Option<Certainty> {
    let is_about_secret =
        || [block.ident(), block.label(0), block.label(1)].into_iter().any(may_hold_secret) || is_marked(block);
    judge(name, value, |name| block.body.value(name), is_about_secret)
}

/// The same for an entry of an object.
pub fn judge_entry(object: &Expr, key: &str, value: &Expr) -> Option<Certainty> {
    judge(key, value, |name| object.entry(name), || false)
}

/// `field` gives the other attributes of the block or object.
fn judge<'a>(
    name: &str,
    value: &Expr,
    field: impl Fn(&str) -> Option<&'a Expr>,
    is_about_secret: impl FnOnce() -> bool,
) -> Option<Certainty> {
    if PAYLOADS.contains(&name) {
        return (is_about_secret() || names_a_secret(field)).then_some(Certainty::Possible);
    }
    let text = if matches!(value.kind(), Kind::String | Kind::Template { .. }) { value.text() } else { "" };
    let is_paired =
        || paired_names(name).filter_map(|other| field(&other)?.as_str()).any(|name| may_hold_secret(&name));
    judge_setting(name, text).or_else(|| is_paired().then_some(Certainty::Possible))
}

/// Whether a block or an object is a pair such as `{ name = "DB_PASSWORD", value = … }`.
fn names_a_secret<'a>(field: impl Fn(&str) -> Option<&'a Expr>) -> bool {
    field("type").is_some_and(|kind| kind.spells("SecureString"))
        || ["name", "key"].into_iter().filter_map(|name| field(name)?.as_str()).any(|name| may_hold_secret(&name))
}
