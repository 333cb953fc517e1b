//! The words that a stray space has cut off from a `--var` or `--backend-config`. An error would quote them as an
//! unexpected argument or a missing directory.

use std::path::Path;

use crate::hcl::is_identifier;
use crate::secrets::{Secrets, may_hold_secret};

pub const HINT: &str = "A word after --var or --backend-config is not shown, because it may be a secret. \
    Write NAME=VALUE as one argument.";

/// `message` without the stray words of the command line, if it has any of them.
pub fn masked(message: &str) -> Option<String> {
    let arguments = Vec::from_iter(std::env::args_os().map(|argument| argument.to_string_lossy().into_owned()));
    let masked = find(&arguments).into_iter().fold(message.to_owned(), |text, word| mask_word(&text, word));
    (masked != message).then_some(masked)
}

fn find(arguments: &[String]) -> Vec<&str> {
    let mut strays = Vec::new();
    let mut rest = arguments.iter().map(String::as_str);
    while let Some(argument) = rest.next() {
        let (option, attached) = argument.split_once('=').map_or((argument, None), |(name, text)| (name, Some(text)));
        if !matches!(option, "--var" | "--backend-config") {
            continue;
        }
        let Some(setting) = attached.or_else(|| rest.next()) else { break };
        let (name, value) = setting.split_once('=').unwrap_or((setting, ""));
        if is_identifier(name) && (value.is_empty() || may_hold_secret(name)) {
            strays.extend(rest.clone().take_while(|word| !word.starts_with('-')));
        }
    }
    strays.retain(|word| word.contains(char::is_alphanumeric) && !Path::new(word).exists());
    strays
}

/// Unlike a known secret, the word is masked however short or common it is, because the message is about it.
fn mask_word(text: &str, word: &str) -> String {
    let (mut masked, mut copied) = (String::new(), 0);
    for (at, _) in text.match_indices(word) {
        let end = at + word.len();
        if !text[..at].ends_with(char::is_alphanumeric) && !text[end..].starts_with(char::is_alphanumeric) {
            masked.extend([&text[copied..at], Secrets::MASK]);
            copied = end;
        }
    }
    masked + &text[copied..]
}
