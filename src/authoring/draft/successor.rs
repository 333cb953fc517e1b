//! The most likely successor of a removed argument or type.

use super::similarity;
use crate::model::AttributePath;
use crate::schema::{Block, Field, Schema, Subject};

/// Below this, a finding that says "removed" serves better than a guess.
const MIN_SCORE: f64 = 0.56;

/// The path in `new` that takes over from `path` in `old`.
pub fn of_path(old: &Block, new: &Block, path: &[String]) -> Option<AttributePath> {
    let (score, best) = best(old, new, path)?;
    // Another removed sibling may match the same successor better. That does not count if the provider names it for
    // both.
    let parent = &path[..path.len() - 1];
    let gone = old.inner(parent)?.fields.keys().map(|name| AttributePath::from(parent).child(name));
    let mut rivals = gone.filter(|rival| **rival != *path && new.field(rival).is_none());
    let beaten =
        rivals.any(|rival| self::best(old, new, &rival).is_some_and(|(theirs, to)| to == best && theirs > score + 0.1));
    (score >= MIN_SCORE && (score >= 0.95 || !beaten)).then_some(best)
}

/// The candidate with the highest score.
fn best(old: &Block, new: &Block, path: &[String]) -> Option<(f64, AttributePath)> {
    let source = old.field(path)?;
    let (name, parent) = path.split_last()?;

    let mut candidates = Vec::new();
    collect(new, &AttributePath::default(), &mut candidates);
    let scored = candidates.into_iter().filter_map(|(candidate, field)| {
        let shared = path.iter().zip(candidate.iter()).take_while(|(a, b)| a == b).count().min(parent.len());
        let (up, down) = (parent.len() - shared, candidate.len().checked_sub(shared + 1)?);
        if up + down > 2 || source.settable() && !field.settable() || *candidate == ["id"] || candidate[0] == "timeouts"
        {
            return None;
        }
        // Each level that a value would move up or down makes the candidate less likely.
        let distance = 1.0 - 0.12 * (up + down) as f64;
        let leaf = candidate.last()?;
        let names = |a: &[String], b: &[String]| similarity::of_words(&similarity::words(a), &similarity::words(b));
        let by_leaf = names(std::slice::from_ref(name), std::slice::from_ref(leaf));
        let by_name = names(&path[shared..], &candidate[shared..]).max(by_leaf * distance * distance);
        if similarity::recommends(&source.text, leaf) {
            return Some((1.0 + (by_name + distance) / 4.0, candidate));
        }
        // Where both exist for a while, each is computed from the other, or the old one warns.
        let weight = match old.field(&candidate) {
            None => 1.0,
            Some(known) if known.deprecated => 0.4,
            Some(known) if known.computed && source.computed && source.settable() => 0.95,
            Some(_) if source.deprecated => 0.85,
            Some(_) => 0.7,
        };
        Some((by_name * distance.sqrt() * weight * similarity::of_types(source, field), candidate))
    });
    scored.max_by(|a, b| a.0.total_cmp(&b.0))
}

/// Adds every field at or below `block` to `found`.
fn collect<'a>(block: &'a Block, path: &AttributePath, found: &mut Vec<(AttributePath, &'a Field)>) {
    for (name, field) in &block.fields {
        let path = &path.child(name);
        found.push((path.clone(), field));
        field.kind.block().into_iter().for_each(|inner| collect(inner, path, found));
    }
}

/// The type in `new` that has most of a removed type's name and arguments.
pub fn of_type<'a>(old: &Schema, new: &'a Schema, subject: Subject, name: &str) -> Option<&'a str> {
    let source = old.get(subject, name)?;
    let words = |name: &str| similarity::words(&[name.split_once('_').map_or(name, |(_, rest)| rest).to_owned()]);
    let own = words(name);
    let scored = new.of(subject).filter_map(|(candidate, block)| {
        if similarity::recommends(&source.text, candidate) {
            return Some((2.0, candidate));
        }
        let by_name = Some(similarity::of_words(&own, &words(candidate))).filter(|similarity| *similarity >= 0.6)?;
        let shared = source.fields.keys().filter(|name| block.fields.contains_key(*name)).count();
        let by_fields = 2.0 * shared as f64 / (source.fields.len() + block.fields.len()) as f64;
        Some((by_name * by_fields, candidate))
    });
    scored.filter(|(score, _)| *score >= 0.6).max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}
