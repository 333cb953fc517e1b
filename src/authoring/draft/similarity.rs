//! How likely it is that one name is the successor of another.

use std::collections::BTreeSet;

use crate::schema::Field;

/// Words that say how a switch is phrased, not what it switches.
const SWITCHES: [&str; 8] = ["enable", "enabled", "disable", "disabled", "is", "use", "allow", "allowed"];
const FILLERS: [&str; 5] = ["in", "of", "for", "to", "the"];
const NEGATIONS: [&str; 6] = ["disable", "disabled", "no", "skip", "deny", "exclude"];
/// Words that say how another object is referred to.
const REFERENCE_WORDS: [&str; 6] = ["name", "id", "uri", "url", "arn", "identifier"];

fn singular(word: &str) -> String {
    match word.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None if word.ends_with("sses") => word[..word.len() - 2].to_owned(),
        None if word.len() > 2 && !word.ends_with("ss") => word.strip_suffix('s').unwrap_or(word).to_owned(),
        None => word.to_owned(),
    }
}

/// The words that carry a path's meaning.
pub fn words(path: &[String]) -> Vec<String> {
    let all = path.iter().flat_map(|name| name.split('_'));
    let meaningful = all.filter(|word| ![&SWITCHES[..], &FILLERS, &NEGATIONS].iter().any(|list| list.contains(word)));
    let mut seen = BTreeSet::new();
    meaningful.map(singular).filter(|word| seen.insert(word.clone())).collect()
}

/// From 0 to 1: the share of words that have a partner, where an abbreviation or another form counts almost in full.
pub fn of_words(a: &[String], b: &[String]) -> f64 {
    if a.concat() == b.concat() {
        return 1.0;
    }
    let partner = |word: &String, other: &String| {
        let shared = word.bytes().zip(other.bytes()).take_while(|(x, y)| x == y).count();
        if word == other {
            1.0
        } else if shared >= 3 && (shared == word.len().min(other.len()) || shared >= 5) {
            0.8
        } else if REFERENCE_WORDS.contains(&word.as_str()) && REFERENCE_WORDS.contains(&other.as_str()) {
            0.7
        } else {
            0.0
        }
    };
    let found = |from: &[String], to: &[String]| -> f64 {
        from.iter().map(|word| to.iter().map(|other| partner(word, other)).fold(0.0, f64::max)).sum()
    };
    (found(a, b) + found(b, a)) / (a.len() + b.len()) as f64
}

/// From 0 to 1: how readily a value of `old` becomes one of `new`.
pub fn of_types(old: &Field, new: &Field) -> f64 {
    match (old.kind.block(), new.kind.block()) {
        (Some(old), Some(new)) => {
            let shared = old.fields.keys().filter(|name| new.fields.contains_key(*name)).count();
            0.7 + 0.4 * shared as f64 / old.fields.len().max(1) as f64
        }
        (None, None) if old.kind.to_string() == new.kind.to_string() => 1.0,
        (None, None) if old.kind.element().to_string() == new.kind.element().to_string() => 0.9,
        (None, None) => 0.8,
        _ => 0.7,
    }
}

/// Whether one name switches on what the other switches off.
pub fn are_opposite(old: &str, new: &str) -> bool {
    let negative = |name: &str| name.split('_').any(|word| NEGATIONS.contains(&word));
    negative(old) != negative(new)
}

/// The two last words, if `x_name` became `x_id` or the like.
pub fn reference_words<'a>(old: &'a str, new: &'a str) -> Option<(&'a str, &'a str)> {
    let handle = |name: &'a str| name.rsplit('_').next().filter(|word| REFERENCE_WORDS.contains(word));
    handle(old).zip(handle(new)).filter(|(old, new)| old != new)
}

/// Whether `text` recommends `name`: it follows words such as "in favour of" or "use".
pub fn recommends(text: &str, name: &str) -> bool {
    const CUES: [&str; 9] =
        ["favour", "favor", "renamed", "superseded", "superceded", "replaced", "use", "moved", "switch"];
    let lower = text.to_lowercase();
    let words: Vec<_> = lower.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|w| !w.is_empty()).collect();
    let marked = name.contains('_') || ["`", "\"", "'"].iter().any(|mark| lower.contains(&format!("{name}{mark}")));
    let cued = |at: usize| words[at.saturating_sub(8)..at].iter().any(|word| CUES.contains(word));
    marked && (0..words.len()).any(|at| words[at] == name && cued(at))
}
