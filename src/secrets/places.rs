//! The places in parsed code that take a secret.

use super::forms::{by_form, settings};
use super::names::{Certainty, judge_name, may_hold_secret};
use crate::hcl::{Block, Expr};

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
pub fn judge_attribute(block: &Block, name: &str) -> Option<Certainty> {
    let is_about_secret = || {
        [block.ident(), block.label(0), block.label(1)].into_iter().any(may_hold_secret)
            || is_marked(block)
            || names_a_secret(|name| block.body.value(name))
    };
    judge(name, is_about_secret)
}

/// The same for an entry of an object.
pub fn judge_entry(object: &Expr, key: &str) -> Option<Certainty> {
    judge(key, || names_a_secret(|name| object.entry(name)))
}

fn judge(name: &str, is_about_secret: impl FnOnce() -> bool) -> Option<Certainty> {
    if PAYLOADS.contains(&name) { is_about_secret().then_some(Certainty::Possible) } else { judge_name(name) }
}

/// Whether a block or an object is a pair such as `{ name = "DB_PASSWORD", value = … }`.
fn names_a_secret<'a>(field: impl Fn(&str) -> Option<&'a Expr>) -> bool {
    field("type").is_some_and(|kind| kind.spells("SecureString"))
        || ["name", "key"].into_iter().filter_map(|name| field(name)?.as_str()).any(|name| may_hold_secret(&name))
}

/// The expressions that a template puts where a secret belongs, as in `"Password=${local.a}"`.
pub fn secret_interpolations(template: &Expr) -> Vec<&Expr> {
    // It is long enough for every form.
    const STAND_IN: &str = "interpolatedexpression";
    let count = template.children().len();
    if !(0..count).any(|index| template.gap(index).contains(['=', ':', ' ', '>', '.'])) {
        return Vec::new();
    }
    let (mut text, mut starts) = (String::new(), Vec::new());
    for index in 0..=count {
        let gap = template.gap(index);
        let gap = gap.trim_start_matches([' ', '~']).strip_prefix('}').unwrap_or(gap);
        text += gap.trim_end_matches([' ', '~']).strip_suffix("${").unwrap_or(gap);
        if index < count {
            starts.push(text.len());
            text += STAND_IN;
        }
    }
    let within = |span: std::ops::Range<usize>| {
        starts.partition_point(|&start| start < span.start)..starts.partition_point(|&start| start < span.end)
    };
    by_form(&text).chain(settings(&text)).flat_map(within).map(|index| template.child(index)).collect()
}
