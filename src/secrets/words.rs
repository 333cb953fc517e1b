//! Tells words and names from what looks like a secret, by spelling alone.

use std::collections::HashSet;
use std::sync::LazyLock;

/// Whether this is one or two of the words that Terraform's messages and most configurations are full of. Masking them
/// in running text would garble it, and a reader would guess the secret from the gap.
pub fn is_ordinary(text: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> =
        LazyLock::new(|| include_str!("ordinary_words.txt").split_whitespace().collect());
    let mut words = text.split([' ', '_']);
    words.by_ref().take(2).all(|word| WORDS.contains(&*word.to_ascii_lowercase())) && words.next().is_none()
}

/// Whether this could be a word of a sentence or an identifier.
pub fn is_word(text: &str) -> bool {
    text.len() < 16
        && text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().skip(1).all(|c| c.is_ascii_lowercase() || c == '_')
}

/// Whether this is spelled as regions, hosts and the names of objects are, such as `shop-eu1.example.com`.
pub fn is_name(text: &str) -> bool {
    let is_piece = |piece: &str| {
        let letters = piece.trim_end_matches(|c: char| c.is_ascii_digit());
        piece.len() <= 3 || is_word(piece) || (is_word(letters) && piece.len() == letters.len() + 1 && text != piece)
    };
    text.split(['-', '_', '.', '/', ':', ' ']).all(is_piece)
}

/// Whether this looks drawn at random: letters of both cases and digits take turns often, or it is long hexadecimal.
pub fn is_generated(text: &str) -> bool {
    let class = |byte: &u8| (byte.is_ascii_lowercase(), byte.is_ascii_uppercase(), byte.is_ascii_digit());
    let classes = Vec::from_iter(text.bytes().filter(u8::is_ascii_alphanumeric).map(|byte| class(&byte)));
    let turns = classes.windows(2).filter(|pair| pair[0] != pair[1]).count();
    let is_hexadecimal = text.len() >= 32 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_mixed = HashSet::<_>::from_iter(&classes).len() == 3 && 5 * turns >= 2 * text.len();
    is_hexadecimal || (text.len() >= 16 && is_mixed && !text.contains([' ', '.', ':']))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_is_told_from_its_neighbours() {
        let check = |test: fn(&str) -> bool, passing: &[&str], failing: &[&str]| {
            passing.iter().for_each(|text| assert!(test(text), "{text}"));
            failing.iter().for_each(|text| assert!(!test(text), "{text}"));
        };
        check(is_ordinary, &["string", "Required", "not set"], &["swordfish", "string1", "this is my password", ""]);
        check(is_name, &["eu-west-1", "shop-eastus2.example.com", "prod"], &["hunter2", "Tr0ub4dor", "pa$$-word"]);
        check(
            is_generated,
            &["Zm9vYmFyQmF6cXV4MDEy", "0123456789abcdef0123456789abcdef"],
            &["envs/Prod1/network-state", "1234abcd-12ab-34cd-56ef-1234567890ab", "Ab1"],
        );
    }
}
