//! Letter case as Terraform changes it: one character for one, whatever stands beside it. Rust would make `ß` into `SS`.

pub fn lower(text: &str) -> String {
    text.chars().filter_map(|letter| letter.to_lowercase().next()).collect()
}

pub fn upper(text: &str) -> String {
    text.chars().map(capital).collect()
}

pub fn title(text: &str) -> String {
    let starts_word = |at: usize| !text[..at].ends_with(|c: char| c.is_alphanumeric() || c == '_');
    text.char_indices().map(|(at, letter)| if starts_word(at) { capital(letter) } else { letter }).collect()
}

fn capital(letter: char) -> char {
    let mut full = letter.to_uppercase();
    let single = match letter {
        // Greek letters with an iota below have a capital of one character as well as one of several.
        'ᾀ'..='ᾇ' | 'ᾐ'..='ᾗ' | 'ᾠ'..='ᾧ' => char::from_u32(letter as u32 + 8),
        'ᾳ' | 'ῃ' | 'ῳ' => char::from_u32(letter as u32 + 9),
        _ => full.next().filter(|_| full.len() == 0),
    };
    single.unwrap_or(letter)
}
