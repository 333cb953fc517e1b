//! Writes the edits of the `module` block that stands for a unit back to the unit's `source` and `inputs`.
//!
//! An input is edited where it stands if every unit that gets it wants the same edit. Otherwise the new form goes into
//! the unit's own `inputs`, and the old one stays for the others: Terragrunt passes it on, and nothing reads it.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::entries::Text;
use super::outputs;
use super::splice::{Place, Splice, WrittenBack, line_breaks};
use crate::hcl::{self, Document, Expr, Item, missing_comments};
use crate::model::Kind;
use crate::project::embedded::{Input, META_ARGUMENTS, SpelledText, UnitCall};
use crate::project::template::Span;
use crate::project::unit::SOURCE_CALL;

static REFERENCE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"local\.tfhop_([0-9]{1,6})_[0-9]*").unwrap());

static STAND_IN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(&format!(r#"module "{SOURCE_CALL}[-0-9]*"|`module\.{SOURCE_CALL}[-0-9]*`"#)).unwrap());

const FIXED_SOURCE: &str = "the release is not written out in its `source`, is not one text for all its choices, or is in a file outside this run";
const NO_FORM: &str = "the new release needs code that a unit cannot hold";

/// What each unit that reads a text wants in its place. `None` is the text as it is.
pub type Votes = HashMap<Span, HashSet<Option<String>>>;

/// The call of one unit, before and after the engine's edits.
pub struct EditedCall<'a> {
    call: &'a UnitCall,
    /// The unit's own file.
    host: &'a Path,
    before: &'a Document,
    after: Option<Document>,
    /// Where the inputs stand that were written into the unit's own.
    added: RefCell<HashMap<String, Place>>,
}

/// What became of one input, or one that is new.
struct Change<'a> {
    old: Option<&'a Input>,
    new: Option<&'a Item>,
}

fn arguments(document: &Document) -> &[Item] {
    document.body.blocks("module").next().map_or(&[], |block| &block.body.items)
}

fn argument<'d>(document: &'d Document, name: &str) -> Option<&'d Item> {
    arguments(document).iter().find(|item| item.name() == name)
}

fn is_same(old: Option<&Item>, new: &Item) -> bool {
    old.and_then(Item::value).zip(new.value()).is_some_and(|(old, new)| old.same_as(new))
}

impl<'a> EditedCall<'a> {
    pub fn new(call: &'a UnitCall, host: &'a Path, before: &'a Document, after: Option<&str>) -> Self {
        Self {
            call,
            host,
            before,
            added: RefCell::default(),
            after: after.and_then(|text| Document::parse(text.as_bytes()).ok()),
        }
    }

    fn changes(&self) -> Vec<Change<'_>> {
        let Some(after) = &self.after else { return Vec::new() };
        let inputs = &self.call.inputs;
        let mut gone = Vec::from_iter(inputs.iter().map(|input| argument(after, &input.name).is_none()));
        let (mut changes, mut next) = (Vec::new(), 0);
        for item in arguments(after).iter().filter(|item| !META_ARGUMENTS.contains(&item.name())) {
            let has_value = |index: &usize| is_same(argument(self.before, &inputs[*index].name), item);
            let kept = inputs.iter().position(|input| input.name == item.name());
            // A renamed input keeps its place, and mostly its value. One that is made of several follows the last of them.
            let candidates = || (0..inputs.len()).filter(|&at| gone[at]);
            let is_part = |&at: &usize| {
                argument(self.before, &inputs[at].name).is_some_and(|old| !leaves(old).is_disjoint(&leaves(item)))
            };
            let is_in_place =
                |&at: &usize| at == next && inputs[at].at.host == self.host && self.new_comments(item).is_empty();
            let renamed = || {
                let same = candidates().skip_while(|&at| at < next).take(1).find(has_value);
                same.or_else(|| candidates().rfind(is_part)).or_else(|| candidates().find(is_in_place))
            };
            let index = kept.or_else(renamed);
            if let Some(index) = index {
                (gone[index], next) = (false, index + 1);
            }
            if kept.is_none_or(|index| !has_value(&index)) {
                changes.push(Change { old: index.map(|index| &inputs[index]), new: Some(item) });
            }
        }
        let removed = inputs.iter().zip(gone).filter(|(_, is_gone)| *is_gone);
        changes.extend(removed.map(|(input, _)| Change { old: Some(input), new: None }));
        changes
    }

    fn new_comments(&self, item: &Item) -> Vec<String> {
        let had = Vec::from_iter(arguments(self.before).iter().flat_map(Item::all_comments));
        missing_comments(&[item.comments_above(), item.comments_beside()].concat(), &had)
    }

    /// A message that quotes the code, in the unit's own words.
    pub fn reword(&self, message: &str) -> String {
        let text = |found: &Captures| Some(self.call.references.get(found[1].parse::<usize>().ok()?)?.text.clone());
        let message = REFERENCE.replace_all(message, |found: &Captures| text(found).unwrap_or_default());
        STAND_IN
            .replace_all(
                &message,
                |found: &Captures| if found[0].starts_with('`') { "the dependency" } else { "unit's module" },
            )
            .into_owned()
    }

    /// The item's value as it is written in `host`. `None` if it names something that only another file can.
    fn value_in(&self, item: &Item, host: &Path) -> Option<String> {
        let mut is_whole = true;
        let text = REFERENCE.replace_all(item.value()?.text(), |found: &Captures| {
            let reference = found[1].parse().ok().and_then(|index: usize| self.call.references.get(index));
            let text = reference.and_then(|reference| match reference.host.as_deref() == Some(host) {
                true => Some(reference.text.clone()),
                false => reference.in_unit.clone().filter(|_| host == self.host),
            });
            is_whole &= text.is_some();
            text.unwrap_or_default()
        });
        is_whole.then(|| text.into_owned())
    }

    /// The source after the edits. An error says that they do not fit its pieces.
    fn new_source(&self) -> Result<Option<SpelledText>, ()> {
        let (Some(after), Some(old)) = (&self.after, &self.call.source) else { return Ok(None) };
        let texts =
            |name| [self.before, after].map(|document| argument(document, name)?.value().and_then(Expr::as_string));
        let ([old_source, source], [old_version, version]) = (texts("source"), texts("version"));
        let (Some(old_source), Some(source)) = (old_source, source) else { return Err(()) };
        let (mut new, text) = (old.clone(), old.text());
        let query = text.find('?').unwrap_or(text.len());
        let edits = match text.starts_with("tfr://") {
            true if old_version.is_none() && version.is_some() => return Err(()),
            true => {
                let version = old_version.zip(version).and_then(|(old, new)| {
                    let start = query + text[query..].find(&format!("version={old}"))? + "version=".len();
                    Some((start..start + old.len(), new))
                });
                let address = text.find(&old_source).filter(|_| source != old_source).map(|start| start..query);
                [version, address.map(|range| (range, source))]
            }
            false => {
                let (address, rest) = source.split_at(source.find('?').unwrap_or(source.len()));
                [Some((query..text.len(), rest.to_owned())), Some((0..query, address.to_owned()))]
            }
        };
        for (range, part) in edits.into_iter().flatten().filter(|(range, part)| text[range.clone()] != *part) {
            new.replace(range, &part).ok_or(())?;
        }
        Ok((new.text() != text).then_some(new))
    }

    pub fn vote(&self, votes: &mut Votes) {
        let changes = self.changes();
        let change = |input: &Input| changes.iter().find(|change| change.old.is_some_and(|old| old.name == input.name));
        let wish = |input: &Input| {
            let entry = |item: &Item| format!("{} = {:?}", item.name(), self.value_in(item, &input.at.host));
            change(input).map(|change| change.new.map(entry).unwrap_or_default())
        };
        // A unit that replaces an input does not mind an edit of it, provided that it makes one too.
        let replaced = self.call.replaced.iter().filter(|input| change(input).is_none());
        for input in self.call.inputs.iter().chain(replaced).filter(|input| input.value.is_some()) {
            votes.entry(input.at.clone()).or_default().insert(wish(input));
        }
        let new = self.new_source().ok().flatten();
        for (text, span) in new.iter().chain(&self.call.source).take(1).flat_map(|source| &source.pieces) {
            span.iter().for_each(|span| _ = votes.entry(span.clone()).or_default().insert(Some(text.clone())));
        }
    }

    /// `is_shared` says whether an edit of the input would reach a reader that does not want it, and
    /// `is_read_whole` whether another unit takes all of this one's inputs.
    pub fn write<'s>(
        &self,
        source_of: &dyn Fn(&Path) -> &'s str,
        votes: &Votes,
        is_shared: &dyn Fn(&Input) -> bool,
        is_read_whole: bool,
    ) -> WrittenBack {
        let mut written = WrittenBack::default();
        let Some(after) = &self.after else { return written };
        let is_foreign = |item: &Item| {
            item.value().is_none()
                || (META_ARGUMENTS.contains(&item.name()) && argument(self.before, item.name()).is_none())
        };
        let fits = after.body.items.len() == self.before.body.items.len() && !arguments(after).iter().any(is_foreign);
        let (true, Ok(source)) = (fits, self.new_source()) else {
            written.refusal = Some(if fits { FIXED_SOURCE } else { NO_FORM });
            return written;
        };
        outputs::write(self.call, self.before, after, &mut written);
        let is_disputed = |span: &Span| votes.get(span).is_some_and(|wishes| wishes.len() > 1);
        source.inspect(|source| self.write_source(source, &is_disputed, &mut written));

        let text_of = |host| Text { host, source: source_of(host) };
        let (mut added, mut names, mut removed) = (Vec::<String>::new(), Vec::new(), Vec::new());
        for Change { old, new } in self.changes() {
            let in_place = old.and_then(|old| Some((old, old.value.clone()?)));
            let in_place = in_place.filter(|(old, _)| !is_disputed(&old.at) && !is_shared(old));
            let Some(item) = new else {
                removed.extend(in_place);
                continue;
            };
            let is_free = |old: &Input| old.at.host != self.host || old.value.is_none() || old.name != item.name();
            let can_add = old.is_none_or(|old| old.can_be_replaced && is_free(old));
            if let Some((old, range)) = in_place
                && let Some(text) = self.value_in(item, &old.at.host)
            {
                let name = Some(item.name()).filter(|name| old.name != *name);
                let text = (!is_same(argument(self.before, &old.name), item)).then_some(&*text);
                written.splices.extend(text_of(&old.at.host).change(old.at.range.clone(), range, name, text));
            } else if let Some(text) = self.value_in(item, self.host).filter(|_| can_add) {
                added.extend(self.new_comments(item));
                names.push((item.name().to_owned(), added.iter().map(|line| line.lines().count()).sum::<usize>()));
                added.push(format!("{} = {text}", item.name()));
            } else {
                written.objections.push(self.unwritten(old, item));
            }
        }
        let kept =
            String::from_iter(written.splices.iter().map(|splice| &splice.text).chain(&added).map(String::as_str));
        for (old, value) in removed {
            written.splices.push(text_of(&old.at.host).remove(old.at.range.start..value.end, &kept));
        }
        if !added.is_empty() {
            let first = text_of(self.host).add(self.call, &added, &mut written.splices);
            if is_read_whole {
                let message = format!(
                    "Another unit reads all of these inputs, so the old ones stay, and it now gets {} too. Check that its \
                     module has no variable of such a name.",
                    Vec::from_iter(names.iter().map(|(name, _)| format!("`{name}`"))).join(", ")
                );
                written.objections.push((first.clone(), Kind::Review, message));
            }
            let place = |(name, below)| (name, Place { below: first.below + below, ..first.clone() });
            self.added.replace(names.into_iter().map(place).collect());
        }
        written
    }

    fn write_source(&self, new: &SpelledText, is_disputed: &dyn Fn(&Span) -> bool, written: &mut WrittenBack) {
        let old = self.call.source.iter().flat_map(|source| &source.pieces);
        for ((text, at), _) in new.pieces.iter().zip(old).filter(|(new, old)| new.0 != old.0) {
            let Some(at) = at else { continue };
            written.splices.push(Splice { at: at.clone(), text: text.clone() });
            let message = "Other units take their `source` from this text too, and were not upgraded to what it says now. \
                           Give them a text of their own.";
            written.objections.extend(is_disputed(at).then(|| (Place::of(at), Kind::Manual, message.to_owned())));
        }
        let message = "This may set inputs that tfhop cannot see, so they were not upgraded with the module, and a pinned \
                       default may replace one. Terragrunt ignores an input that the new release lacks: \
                       `terragrunt hcl validate --inputs --strict` lists those.";
        written.objections.extend(self.call.unseen.iter().map(|at| (Place::of(at), Kind::Manual, message.to_owned())));
    }

    fn unwritten(&self, old: Option<&Input>, item: &Item) -> (Place, Kind, String) {
        let place = old.map_or_else(|| self.place_of("source"), |old| Place::of(&old.at));
        let message = format!(
            "The unit must now pass `{} = {}`, and tfhop could not write that, since the value is put together in \
             several files or shared with other units. Make that edit yourself: Terragrunt ignores an input that the \
             module lacks.",
            item.name(),
            Vec::from_iter(self.reword(item.value().map_or("", Expr::text)).split_whitespace()).join(" ")
        );
        (place, Kind::Manual, message)
    }

    /// The place of a line of the block, and the name of the block or attribute that holds it.
    pub fn place(&self, line: usize) -> (Place, &'static str) {
        let document = self.after.as_ref().unwrap_or(self.before);
        let mut reads = outputs::reads(document).iter().zip(&self.call.reads);
        if let Some((_, at)) = reads.rfind(|(item, _)| document.line(item.id) <= line) {
            return (Place::of(at), "dependency");
        }
        let name = arguments(document).iter().rfind(|item| document.line(item.id) <= line).map_or("source", Item::name);
        let is_source = META_ARGUMENTS.contains(&name);
        (self.place_of(name), if is_source { "terraform" } else { "inputs" })
    }

    fn place_of(&self, name: &str) -> Place {
        let changes = self.changes();
        let changed = changes.iter().find(|change| change.new.is_some_and(|new| new.name() == name));
        let input =
            changed.map_or_else(|| self.call.inputs.iter().find(|input| input.name == name), |change| change.old);
        let added = self.added.borrow().get(name).cloned();
        added.or_else(|| input.map(|input| Place::of(&input.at))).unwrap_or_else(|| {
            // The block starts on the line of the source.
            let below = line_breaks(self.before.source().split("module").next().unwrap_or(""));
            Place { host: self.host.to_owned(), offset: 0, below }
        })
    }
}

/// The strings, numbers and references in an item's value.
fn leaves(item: &Item) -> HashSet<&str> {
    let is_leaf = |node: &&Expr| {
        matches!(node.kind(), hcl::Kind::String | hcl::Kind::Number)
            || matches!(node.dotted().as_deref(), Some(["local", _] | ["dependency", _, _, _]))
    };
    item.values().flat_map(Expr::nodes).filter(is_leaf).map(Expr::text).collect()
}
