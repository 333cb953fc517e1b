//! Takes one read of a resource's attribute through that resource's trail.

use super::elements::Element;
use crate::analysis::Selector;
use crate::eval::{Property, instantiate};
use crate::hcl::{self, Expr};
use crate::model::Kind;
use crate::rewrite::nested::unused_name;
use crate::rewrite::trail::{Crossing, Effect, Entry, Read};
use crate::rules::{Collection, Operation};

#[derive(Clone)]
pub enum ReadStep {
    /// `written` is the step as it stands in the code, if it is unchanged. `is_behind` says that a local or a `for`
    /// took this step before the expression at hand, which cannot rewrite it.
    Name {
        name: String,
        written: Option<Expr>,
        is_behind: bool,
    },
    Index(Expr),
    First,
    /// Gives a collection its old type back.
    Cast(Collection, usize),
}

/// What the surrounding code does with a value.
#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// A list and a set are the same to it.
    pub ignores_order: bool,
    /// A splat follows.
    pub is_spread: bool,
    /// Inside `try` or `can`, where a missing attribute is no error.
    pub is_caught: bool,
    /// Only a plain path is allowed.
    pub is_path: bool,
}

/// Something to tell the user about the entry with this index.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Remark {
    Rewritten,
    Reordered,
    /// A path now covers more than it did.
    Widened,
    MayBeAbsent,
    /// An index that failed where its block was absent is gone.
    NoLongerFails,
    Flagged(Kind),
    Lost(Kind),
    Gone(Kind),
}

type Identify<'i> = dyn Fn(&Entry, &[usize], &Expr) -> Option<Element> + 'i;

pub struct TrailWalk<'w, 'a> {
    pub entries: &'w [Entry<'a>],
    pub base: &'w Expr,
    /// Tells an element of a list that became a set from the others: see [`identify`](super::elements::identify).
    pub identify: &'w Identify<'w>,
    /// Rewrites an expression from the changed block for use where the reference stands. `None` if it cannot be used
    /// there.
    pub import: &'w mut dyn FnMut(&Expr) -> Option<Expr>,
    pub remarks: Vec<(usize, Remark)>,
}

impl ReadStep {
    pub fn written(step: &Expr) -> Self {
        match step.selected_name() {
            Some(name) => Self::Name { name: name.to_owned(), written: Some(step.clone()), is_behind: false },
            None => Self::Index(step.clone()),
        }
    }

    pub fn behind(name: &str) -> Self {
        Self::Name { name: name.to_owned(), written: None, is_behind: true }
    }

    pub fn new(name: &str) -> Self {
        Self::Name { name: name.to_owned(), written: None, is_behind: false }
    }

    fn name(&self) -> Option<&str> {
        if let Self::Name { name, .. } = self { Some(name) } else { None }
    }

    /// The index or key that the step selects.
    fn key(&self) -> Option<Expr> {
        match self {
            Self::Name { name, .. } => Some(Expr::string(name)),
            Self::Index(step) if let Selector::Position(index) = Selector::of(step) => Some(Expr::number(index)),
            Self::Index(step) => (*step.kind() == hcl::Kind::Index).then(|| step.child(1).clone()),
            Self::First | Self::Cast(..) => None,
        }
    }

    fn is_behind(&self) -> bool {
        matches!(self, Self::Name { is_behind: true, .. })
    }

    /// Whether a rule of the entry's pack, or of a later one, wrote this read, which then has the new meaning already.
    fn is_newer_than(&self, entry: &Entry) -> bool {
        matches!(self, Self::Name { written: Some(step), .. } if matches!(step.kind(), hcl::Kind::Attribute { tag } if *tag >= entry.major))
    }
}

/// The positions of the steps that spell the entry's path, if `steps` start with it.
pub fn matching(entry: &Entry, steps: &[ReadStep]) -> Option<Vec<usize>> {
    let names = || {
        steps.iter().enumerate().filter_map(|(index, step)| Some((index, step.name()?))).take(entry.parents.len() + 1)
    };
    names().map(|(_, name)| name).eq(entry.path()).then(|| names().map(|(index, _)| index).collect())
}

impl TrailWalk<'_, '_> {
    /// The new expression, or `None` if the read must stay as it is. Starts at the entry `first`.
    pub fn read(&mut self, steps: Vec<ReadStep>, first: usize, usage: Usage) -> Option<Expr> {
        let mut may_fail = false;
        let read = self.walk(steps, first, usage, &mut may_fail)?;
        Some(if may_fail { Expr::call("try", [read, Expr::null()]) } else { read })
    }

    /// `may_fail` is set where a read that gave null now goes through a block that may be absent.
    fn walk(&mut self, mut steps: Vec<ReadStep>, first: usize, usage: Usage, may_fail: &mut bool) -> Option<Expr> {
        for (index, entry) in self.entries.iter().enumerate().skip(first) {
            let Some(positions) = matching(entry, &steps) else { continue };
            let last = positions[positions.len() - 1];
            let (is_behind, mut remark) = (steps[last].is_behind(), |remark| self.remarks.push((index, remark)));
            let (to, read, becomes) = match entry.effect {
                Effect::Moved { .. } if entry.is_in_place() && steps[last].is_newer_than(entry) => continue,
                Effect::Moved { to, read, becomes } => (to, read, becomes),
                Effect::Optional => {
                    let is_indexed =
                        matches!(steps.get(last + 1), Some(ReadStep::Index(_))) && !usage.is_caught && !usage.is_path;
                    if is_indexed {
                        remark(Remark::MayBeAbsent);
                    }
                    continue;
                }
                Effect::Flagged(_) if is_behind || usage.is_path => continue,
                Effect::Flagged(kind) => {
                    remark(Remark::Flagged(kind));
                    continue;
                }
                // The expression that took this step earlier gets the finding.
                _ if is_behind => break,
                Effect::Gone(kind) => return self.stop(index, Remark::Gone(kind)),
                Effect::Extracted { kind, .. } => {
                    return self.stop(index, if usage.is_path { Remark::Gone(kind) } else { Remark::Lost(kind) });
                }
            };
            match read {
                Read::Through(_) | Read::Lost(_) if is_behind => break,
                Read::Through(_) if usage.is_path && to.is_empty() => {
                    return self.stop(index, Remark::Gone(Kind::Manual));
                }
                Read::Lost(kind) if !usage.is_path => return self.stop(index, Remark::Lost(kind)),
                _ => {}
            }

            let mut rest = steps.split_off(last + 1);
            let Some(mut moved) = move_steps(&steps, &positions, to) else {
                return self.stop(index, Remark::Lost(Kind::Manual));
            };
            moved.extend(becomes.filter(|_| !is_behind).map(|collection| ReadStep::Cast(collection, index)));
            if !is_behind && !usage.is_path {
                let Crossing { leaves_optional, enters_optional } = entry.crossing;
                *may_fail |= enters_optional && !leaves_optional && rest.is_empty();
                // The `try` around such a read also catches the indexes that it had before.
                let is_indexed =
                    || self.base.text().contains('[') || steps.iter().any(|step| matches!(step, ReadStep::Index(_)));
                let hides_failure = leaves_optional != enters_optional && (leaves_optional || is_indexed());
                let is_unguarded = hides_failure && usage.is_caught && rest.is_empty();
                self.remarks.extend(is_unguarded.then_some((index, Remark::NoLongerFails)));
            }
            let is_renamed = !to.is_empty() && !entry.is_in_place();
            match read {
                Read::Through(template) if !usage.is_path => {
                    let element = entry.rule.and_then(|rule| rule.operation.element());
                    let element = element.zip(rest.first().and_then(ReadStep::key));
                    let template = element.as_ref().map_or(template, |(template, _)| template);
                    rest.drain(..usize::from(element.is_some()));
                    let key = element.as_ref().map(|(_, key)| key);
                    let value = self.through(index, (template, key), (&steps, &positions), moved)?;
                    let is_same = value.same_as(&self.assemble(self.base, &steps, Usage::default()));
                    self.remarks.extend((!is_same).then_some((index, Remark::Rewritten)));
                    let value =
                        if rest.is_empty() { value } else { self.assemble(&value.closed(), &rest, usage).simplified() };
                    // The reference may select something that the rule's `read` does not give back.
                    let is_lost = value.nodes().any(|node| node.as_error().is_some());
                    return if is_lost { self.stop(index, Remark::Lost(Kind::Manual)) } else { Some(value) };
                }
                // A converted value has other parts than the old one had.
                Read::Through(_) | Read::Lost(_) if is_renamed => {
                    let is_wider = !rest.is_empty()
                        || matches!(entry.rule.map(|rule| &rule.operation), Some(Operation::Reshape(_)));
                    self.remarks.extend(is_wider.then_some((index, Remark::Widened)));
                    rest.clear();
                }
                Read::WithoutIndex if is_behind => {}
                Read::WithoutIndex if matches!(rest.first(), Some(ReadStep::Index(_) | ReadStep::First)) => {
                    rest.remove(0);
                    self.remarks.push((index, Remark::Rewritten));
                }
                Read::WithoutIndex if rest.is_empty() && !usage.is_spread && !usage.is_path => {
                    self.remarks.push((index, Remark::Rewritten));
                    return self.read(moved, index + 1, Usage::default()).map(|object| object.splat());
                }
                _ => {}
            }
            self.remarks.extend((is_renamed && !is_behind).then_some((index, Remark::Rewritten)));
            moved.append(&mut rest);
            steps = moved;
        }
        Some(self.assemble(self.base, &steps, usage))
    }

    fn stop(&mut self, index: usize, remark: Remark) -> Option<Expr> {
        self.remarks.push((index, remark));
        None
    }

    /// Fills in a rule's `read`, or its `element` for a key. Each attribute that it names goes on through the later entries.
    fn through(
        &mut self,
        index: usize,
        (template, key): (&Expr, Option<&Expr>),
        (steps, positions): (&[ReadStep], &[usize]),
        new: Vec<ReadStep>,
    ) -> Option<Expr> {
        let entry = &self.entries[index];
        let mut is_lost = false;
        let value = instantiate(template, &mut |node: &Expr| {
            let value = match entry.settled.iter().find(|(part, _)| part.is(node)) {
                Some((_, value)) => (self.import)(value),
                None if key.is_some() && node.as_name() == Some("key") => key.cloned(),
                None => {
                    let (root, tail) = node.chain();
                    let tail: Vec<ReadStep> = tail.into_iter().map(ReadStep::written).collect();
                    let is_plain = |step: &Expr| {
                        step.attribute_name().is_some()
                            || (*step.kind() == hcl::Kind::Index && step.child(1).is_literal())
                    };
                    let name = root.as_name().filter(|_| node.chain().1.into_iter().all(is_plain))?;
                    let up =
                        |levels: usize| positions.len().checked_sub(levels).map(|depth| &steps[..positions[depth]]);
                    let path = match name {
                        "new" => Some([new.clone(), tail].concat()),
                        "self" => up(positions.len()).map(|outer| [outer, &tail].concat()),
                        "parent" => up(2).map(|outer| [outer, &tail].concat()),
                        sibling => up(1).map(|outer| [outer, &[ReadStep::new(sibling)], &tail].concat()),
                    };
                    let ignores_order = template.any(&mut |call| {
                        call.calls(Property::IgnoresOrder) && call.children().any(|argument| argument.is(node))
                    });
                    let behind = |steps: &[ReadStep]| steps.iter().filter(|step| step.is_behind()).count();
                    path.filter(|path| behind(path) == behind(steps))
                        .and_then(|path| self.read(path, index + 1, Usage { ignores_order, ..Usage::default() }))
                }
            };
            is_lost |= value.is_none();
            Some(value.unwrap_or_else(Expr::null))
        });
        match is_lost || value.as_error().is_some() {
            true => self.stop(index, Remark::Lost(Kind::Manual)),
            false => Some(value),
        }
    }

    fn assemble(&mut self, base: &Expr, steps: &[ReadStep], usage: Usage) -> Expr {
        let mut expr = base.clone();
        let mut remaining = steps.iter().enumerate();
        while let Some((position, step)) = remaining.next() {
            let next = steps[position + 1..].iter().find(|step| !matches!(step, ReadStep::Cast(..)));
            expr = match step {
                ReadStep::Name { is_behind: true, .. } => continue,
                ReadStep::Name { written: Some(step), .. } | ReadStep::Index(step) => step.step_on(&expr),
                ReadStep::Name { name, .. } => expr.attribute(name),
                ReadStep::First => expr.index(&Expr::number(0)),
                // A path cannot point into a set.
                ReadStep::Cast(Collection::Set, index) if usage.is_path => {
                    self.remarks.extend(next.map(|_| (*index, Remark::Widened)));
                    break;
                }
                ReadStep::Cast(Collection::Set, index)
                    if let Some(element) = self.element(&expr, *index, steps, position) =>
                {
                    self.remarks.push((*index, Remark::Rewritten));
                    remaining.next();
                    element
                }
                ReadStep::Cast(collection, index) => match (collection, next) {
                    (_, None) if usage.ignores_order || usage.is_spread || usage.is_path => continue,
                    (Collection::Set, None | Some(ReadStep::Index(_) | ReadStep::First)) => {
                        self.remarks.push((*index, Remark::Reordered));
                        Expr::call("tolist", [expr])
                    }
                    (Collection::List, None) => {
                        self.remarks.push((*index, Remark::Rewritten));
                        Expr::call("toset", [expr])
                    }
                    _ => continue,
                },
            };
        }
        expr
    }

    /// The element of `set` that the index after the cast at `position` picked while it was a list, if the code shows it.
    fn element(&self, set: &Expr, entry: usize, steps: &[ReadStep], position: usize) -> Option<Expr> {
        let path = steps.get(..position + 2).filter(|path| matches!(path[position + 1], ReadStep::Index(_)))?;
        let index = |step: &ReadStep| match step {
            ReadStep::Index(index) if let Selector::Position(index) = Selector::of(index) => Some(Some(index)),
            ReadStep::First => Some(Some(0)),
            ReadStep::Name { is_behind: false, .. } => None,
            _ => Some(None),
        };
        let indexes: Vec<usize> =
            path[..position].iter().chain(path.last()).filter_map(index).collect::<Option<_>>()?;
        let item = Expr::name(&unused_name("item", &[set]));
        Some(match (self.identify)(&self.entries[entry], &indexes, &item)? {
            Element::Where(condition) => {
                Expr::call("one", [Expr::for_each((None, item.text()), set, None, &item, Some(&condition))])
            }
            Element::InPlace => Expr::call("tolist", [set.clone()]).index(&Expr::number(indexes.last()?)),
        })
    }
}

/// Redirects `steps`, which end at the old path's last name, to the path `to`. `None` if a nested block that differs
/// between the two was entered by another expression, or by an index other than 0.
fn move_steps(steps: &[ReadStep], positions: &[usize], to: &[String]) -> Option<Vec<ReadStep>> {
    let same = positions.iter().zip(to).take_while(|(position, name)| steps[**position].name() == Some(name)).count();
    if to.is_empty() || (same == positions.len() && same == to.len()) {
        return Some(steps.to_vec());
    }
    let shared = same.min(positions.len() - 1).min(to.len() - 1);
    let (kept, left) = steps.split_at(positions[shared]);
    if steps[steps.len() - 1].is_behind() {
        return Some(to.iter().map(|name| ReadStep::behind(name)).collect());
    }
    let is_other_element = |step: &ReadStep| matches!(step, ReadStep::Index(index) if !matches!(index.text().rsplit(['.', '[']).next(), Some("0" | "0]")));
    if left.iter().any(|step| step.is_behind() || is_other_element(step)) {
        return None;
    }
    let mut moved = kept.to_vec();
    for name in &to[shared..] {
        moved.extend((moved.len() > kept.len()).then_some(ReadStep::First));
        moved.push(ReadStep::new(name));
    }
    Some(moved)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rewrite::trail::Trail;

    /// What the reference, which starts with a one-word name for the block, becomes after the effects.
    fn rewritten<'a>(reference: &str, effects: &[(&'a [String], Effect<'a>)], usage: Usage) -> Option<String> {
        let mut trail = Trail::default();
        effects.iter().for_each(|&(path, effect)| trail.push(None, 2, path, effect));
        let reference = Expr::parse(reference).unwrap();
        let (base, steps) = reference.chain();
        let mut walk = TrailWalk {
            entries: &trail.entries,
            base,
            identify: &|_, _, _| None,
            import: &mut |_| None,
            remarks: Vec::new(),
        };
        walk.read(steps.into_iter().map(ReadStep::written).collect(), 0, usage).map(|new| new.to_string())
    }

    fn moved(to: &[String]) -> Effect<'_> {
        Effect::Moved { to, read: Read::Same, becomes: None }
    }

    #[test]
    fn a_reference_follows_each_move_in_turn() {
        let [old, middle, new] = ["old", "middle", "outer.new"].map(crate::model::AttributePath::from_dotted);
        let effects = [(&old[..], moved(&middle)), (&middle[..], moved(&new))];
        assert_eq!(rewritten("r.old.id", &effects, Usage::default()).unwrap(), "r.outer[0].new.id");
        assert_eq!(rewritten("r.other.old", &effects, Usage::default()).unwrap(), "r.other.old");
    }

    #[test]
    fn only_the_first_block_can_be_followed_out_of_a_list() {
        let [inner, flat] = ["outer.inner", "flat"].map(crate::model::AttributePath::from_dotted);
        let effects = [(&inner[..], moved(&flat))];
        assert_eq!(rewritten("r.outer[0].inner", &effects, Usage::default()).unwrap(), "r.flat");
        assert_eq!(rewritten("r.outer[1].inner", &effects, Usage::default()), None);
    }

    #[test]
    fn a_new_set_is_made_a_list_only_where_order_matters() {
        let path = ["zones".to_owned()];
        let effects = [(&path[..], Effect::Moved { to: &path, read: Read::Same, becomes: Some(Collection::Set) })];
        assert_eq!(rewritten("r.zones[0]", &effects, Usage::default()).unwrap(), "tolist(r.zones)[0]");
        assert_eq!(
            rewritten("r.zones", &effects, Usage { ignores_order: true, ..Usage::default() }).unwrap(),
            "r.zones"
        );
    }
}
