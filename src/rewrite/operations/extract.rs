//! The `extract` operation: moves arguments or nested blocks into a resource of their own.

use super::RuleRun;
use super::forget::path_of_entry;
use super::retype::{over_state, wanted};
use crate::analysis::Origin;
use crate::eval::instantiate;
use crate::hcl::{Block, Body, Expr, Item, Operator, substitute};
use crate::model::{BlockAddress, Keys, Kind, WantedAction};
use crate::rewrite::data_source;
use crate::rewrite::draft::{Draft, Step, enabled};
use crate::rewrite::nested::{self, with_index};
use crate::rewrite::note::Note;
use crate::rules::{Extract, Urgency};

pub fn apply<'a>(run: &mut RuleRun<'_, '_, 'a>, extract: &'a Extract) {
    let (rule, context) = (run.rule, run.context);
    let is_extracted = |item: &Item| extract.names.iter().any(|name| name == nested::name(item));
    let Some(first) = run.draft.body(&[]).items.iter().find(|item| is_extracted(item)) else { return };
    let (first_id, path) = (first.id, [nested::name(first).to_owned()]);
    let what = format!("`{}` is now a resource of its own, `{}`", path[0], extract.to);
    if !run.holds(&[], Some(first_id)) || run.refuses_structure(first_id, &path, &what) {
        return;
    }
    if let Some(obstacle) = obstacle(run, extract) {
        return run.draft.failed(rule, first_id, &path, &format!("{what}, but {obstacle}."));
    }

    let before = run.draft.clone();
    let mut items: Vec<Item> =
        run.draft.body_mut(&[]).items.iter_mut().filter(|item| is_extracted(item)).map(Item::take).collect();
    let presence = presence(run, &mut items);
    if presence.as_bool() == Some(false) {
        items.iter_mut().for_each(Item::discard);
        run.draft.body_mut(&[]).items.extend(items);
        run.draft.edited(rule, first_id, &path, &format!("`{}` set nothing, and is removed.", path[0]));
        return;
    }

    let parent = run.draft.block();
    let repetition = Repetition::narrowed(parent, &context.not_sensitive(&presence));
    let instance = repetition.rekey(&data_source::instance(&BlockAddress::of(&context.original).reference(), parent));
    let comments = items[0].take_comments_above();
    items
        .iter_mut()
        .for_each(|item| item.map_values(&mut |value| Some(repetition.rekey(value)).filter(|new| !new.is(value))));
    let arguments = Body::of(items.clone());
    let mut body: Vec<Item> =
        parent.body.value("provider").map(|provider| Item::attribute("provider", provider)).into_iter().collect();
    body.extend(repetition.argument.as_ref().map(|(name, value)| Item::attribute(name, value)));
    for (index, (argument, attribute)) in extract.link.iter().enumerate() {
        let link = Item::attribute(argument, &instance.tagged_attribute(attribute, rule.major));
        body.push(if index == 0 && !body.is_empty() { link.spaced() } else { link });
    }
    body.extend(items);
    let name = context.free_name("resource", &extract.to, parent.label(1), &path[0]);
    let mut block = Item::block("resource", &[&extract.to, &name], body).spaced();
    block.add_comments(&comments);

    let mut draft = Draft::new(block);
    let mut inner = RuleRun::new(context, &mut draft, rule, Urgency::Required, false);
    inner.nested(&extract.then);
    inner.expect();
    // The new resource would lack a setting, and so reset it.
    let is_failure = |note: &&Note| note.finding.kind == Kind::Manual && draft.unconverted.contains(&note.at);
    if let Some(failure) = draft.notes.iter().find(is_failure) {
        *run.draft = before;
        return run.draft.failed(
            rule,
            first_id,
            &path,
            &format!("{what}, and is left here for now. {}", failure.finding.message),
        );
    }
    let is_earlier = |sibling: &&Draft| extract.after.iter().any(|wanted| wanted == sibling.block().label(0));
    let earlier = run.draft.added.iter().filter(is_earlier).map(|sibling| sibling.address().reference()).collect();
    let ignored =
        |entry: &Expr| Vec::from_iter(extract.names.contains(&path_of_entry(entry)[0]).then(|| entry.clone()));
    carry_over(run.draft.block(), earlier, &ignored, &mut draft, &repetition);
    let (id, address) = (draft.item.id, draft.address());
    draft.edited(rule, id, &[], &format!("`{}` of `{}` is now this resource.", path[0], run.draft.address()));

    let at = run.draft.position(context.module, &[]);
    let is_computed = |part: &Expr| {
        part.is_step()
            && Origin::untyped(&context.resolver.origins(part, &at))
                .iter()
                .any(|origin| matches!(origin, Origin::Object(_)))
    };
    if presence.any(&mut |part| is_computed(part)) {
        let message = "Whether this resource exists depends on a value that another resource or data source supplies. A plan fails while that value is unknown, as in a new environment; decide it from a variable instead.";
        draft.notes.push(Note::of(rule, Kind::Review, id, &[], message));
    }
    let is_conditional = presence.as_bool().is_none();
    let exists = match &extract.exists {
        Some(template) => over_state(context, &draft, template).to_string(),
        None => extract
            .names
            .iter()
            .map(|name| format!("try(length({name}) > 0, {name} != null)"))
            .collect::<Vec<_>>()
            .join(" || "),
    };
    let action = WantedAction::Extract { keys: repetition.keys, exists, conditional: is_conditional };
    let config_id = instantiate(&over_config(&draft, &extract.import_id, &arguments, &instance), &mut |node: &Expr| {
        matches!(node.function_name(), Some("source" | "target")).then(|| over_state(context, &draft, node))
    });
    draft.step = Some(Box::new(Step {
        wanted: wanted(context, &rule.id, address, action, &over_state(context, &draft, &extract.import_id)),
        config_id: Some(config_id).filter(|id| id.as_error().is_none() && !id.is_null()),
    }));
    run.draft.trail.extracted(rule, extract, run.draft.added.len(), repetition.keys, is_conditional, run.urgency);
    run.draft.added.push(draft);
}

/// The import id in terms of the parent's attributes, what was extracted from it and the new block's arguments.
fn over_config(draft: &Draft, template: &Expr, extracted: &Body, parent: &Expr) -> Expr {
    let replace = &mut |node: &Expr| match node.dotted()?.as_slice() {
        ["new", name] => Some(draft.body(&[]).value(name).map_or_else(Expr::null, |value| value.bare().clone())),
        [name] => Some(extracted.value(name).map_or_else(|| parent.attribute(name), |value| value.bare().clone())),
        _ => None,
    };
    substitute(template, replace).unwrap_or_else(|| template.clone())
}

fn obstacle(run: &RuleRun, extract: &Extract) -> Option<String> {
    let (context, original) = (run.context, run.context.original);
    let overrides =
        &context.resolver.declarations(context.module).all("resource", original.label(0), original.label(1))[1..];
    let mut carried = extract.names.iter().map(String::as_str).chain(["count", "for_each", "provider", "lifecycle"]);
    if let Some(name) =
        carried.find(|name| overrides.iter().any(|block| nested::named(&block.body, name).next().is_some()))
    {
        return Some(format!("an override file sets `{name}`; merge the two blocks first"));
    }
    let rival = context.rivals.of(context.resolver, extract, original)?;
    Some(format!("{rival} manages that already; move the settings that you want there, and delete them here"))
}

/// The condition under which the items set anything. A lone dynamic block that stands for one optional block is made
/// static, since the new resource exists exactly where that block did.
fn presence(run: &RuleRun, items: &mut [Item]) -> Expr {
    if let [only] = items
        && let Some(single) = nested::dynamic(only).and_then(|each| each.single())
    {
        nested::settle(only, &single.key, &single.value);
        return single.condition;
    }
    let scope = run.scope(&[]);
    let of = |item: &Item| item.value().map_or_else(|| nested::presence(item), |value| scope.is_set(value));
    items.iter().fold(Expr::bool(false), |any, item| any.or(&of(item)))
}

pub struct Repetition {
    pub argument: Option<(&'static str, Expr)>,
    pub keys: Keys,
    /// OpenTofu's `enabled`, which stands in place of `count` and `for_each`.
    enabled: Option<Expr>,
}

impl Repetition {
    /// The parent's `count` or `for_each`, less the instances where `presence` fails.
    pub fn narrowed(parent: &Block, presence: &Expr) -> Self {
        let (count, for_each) = (parent.body.value("count"), parent.body.value("for_each"));
        let repeated = |name, value: Expr, keys| Self { argument: Some((name, value)), keys, enabled: None };
        let same = |name, value| repeated(name, value, Keys::Same);
        let enabled = enabled(parent).map(|enabled| enabled.bare().and_then(presence));
        let (zero, one) = (Expr::number(0), Expr::number(1));
        match (count.map(Expr::bare), for_each.map(Expr::bare)) {
            (None, None) if presence.as_bool().is_some() || enabled.is_some() => {
                Self { argument: None, keys: Keys::Same, enabled }
            }
            (None, None) => repeated("count", presence.choose(&one, &zero), Keys::Zero),
            (Some(count), _) if presence.as_bool().is_some() => same("count", count.clone()),
            (Some(count), _) if !presence.mentions("count") => same(
                "count",
                match count.branches() {
                    Some((enabled, many, none)) if none.same_as(&zero) => {
                        enabled.and_then(presence).choose(many, &zero)
                    }
                    Some((disabled, none, many)) if none.same_as(&zero) => {
                        disabled.negated().and_then(presence).choose(many, &zero)
                    }
                    // The condition may read what only exists where there is an instance.
                    _ => match count.binary(Operator::Greater, &zero).simplified().and_then(presence) {
                        guarded if guarded.branches().is_some() => guarded.choose(count, &zero),
                        _ => presence.choose(count, &zero),
                    },
                },
            ),
            (Some(count), _) => {
                let name = nested::unused_name("index", &[presence]);
                let index = Expr::name(&name);
                let condition = with_index(presence, &index);
                let indexes = Expr::for_each(
                    (None, &name),
                    &Expr::call("range", [count.clone()]),
                    Some(&index),
                    &index,
                    Some(&condition),
                );
                repeated("for_each", indexes, Keys::IndexAsString)
            }
            (None, Some(for_each)) if presence.as_bool().is_some() => same("for_each", for_each.clone()),
            (None, Some(for_each)) => {
                let (key, value) = (nested::unused_name("key", &[presence]), nested::unused_name("value", &[presence]));
                let (k, v) = (Expr::name(&key), Expr::name(&value));
                let condition = nested::bind(presence, "each", &k, &v).unwrap_or_else(|| presence.clone());
                same("for_each", Expr::for_each((Some(&key), &value), for_each, Some(&k), &v, Some(&condition)))
            }
        }
    }

    /// A value of the parent's, as the new block must spell it.
    pub fn rekey(&self, value: &Expr) -> Expr {
        if self.keys == Keys::IndexAsString { with_index(value, &Expr::path("each.value")) } else { value.clone() }
    }
}

/// Copies the parent's `depends_on`, with the resources that must come `earlier`, and the parts of its `lifecycle` that
/// concern the new resource. `ignored` gives what an entry of `ignore_changes` becomes there.
pub fn carry_over(
    parent: &Block,
    earlier: Vec<Expr>,
    ignored: &dyn Fn(&Expr) -> Vec<Expr>,
    draft: &mut Draft,
    repetition: &Repetition,
) {
    let own = parent.body.value("depends_on").into_iter().flat_map(Expr::children).cloned();
    let dependencies = Vec::from_iter(own.chain(earlier));
    if !dependencies.is_empty() {
        draft.body_mut(&[]).items.push(Item::attribute("depends_on", &Expr::array(dependencies)).spaced());
    }

    let Some(lifecycle) = parent.body.blocks("lifecycle").next() else { return };
    let mut items = Vec::from_iter(repetition.enabled.iter().map(|enabled| Item::attribute("enabled", enabled)));
    for (name, value) in lifecycle.body.items.iter().filter_map(|item| Some((item.name(), item.value()?))) {
        let mut ours: Vec<Expr> = value.children().flat_map(ignored).collect();
        ours.dedup_by(|a, b| a.same_as(b));
        match name {
            "ignore_changes" if !ours.is_empty() => items.push(Item::attribute(name, &Expr::array(ours))),
            "ignore_changes" if value.text() != "all" => {}
            "ignore_changes" | "prevent_destroy" | "create_before_destroy" => {
                items.push(Item::attribute(name, &repetition.rekey(value)))
            }
            _ => {}
        }
    }
    if !items.is_empty() {
        draft.body_mut(&[]).items.push(Item::block("lifecycle", &[], items));
    }
}
