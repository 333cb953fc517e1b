//! The `fold` operation: makes a resource a part of another, its host.
//!
//! The rule runs on the resource that goes, and leaves a [`Folding`] in its draft. Once every block of the module has had
//! its rules, [`receive`] writes those into the host.

use foldhash::HashSet;

use super::forget::{META, ignored_paths};
use super::{RuleRun, append};
use crate::analysis::{Decision, Origin, Position};
use crate::eval::instantiate;
use crate::hcl::{Block, Body, Expr, Item, ItemId, Kind, Operator, to_number};
use crate::model::{BlockAddress, Expected};
use crate::project::DeclaredBlock;
use crate::rewrite::context::BlockContext;
use crate::rewrite::draft::{Draft, Folding, enabled};
use crate::rewrite::nested::{self, with_index};
use crate::rewrite::objects::{concatenated, elements, unless_absent};
use crate::rewrite::trail::Heirs;
use crate::rules::{Fold, Operation};
use crate::schema::Subject;

/// The one argument of a block that stands for elements of the host's list.
const ELEMENTS: &str = "elements";

pub fn apply<'a>(run: &mut RuleRun<'_, '_, 'a>, fold: &'a Fold) {
    let (rule, id) = (run.rule, run.draft.item.id);
    let what = format!("This type is now `{}` of the resource that it belongs to", fold.to);
    if !run.holds_for_block() || run.refuses_structure(id, &[], &what) {
        return;
    }
    let folding = match prepare(run, fold) {
        Ok(folding) => folding,
        Err(why) => return run.draft.failed(rule, id, &[], &format!("{what}, but {}.", why.trim_end_matches('.'))),
    };
    run.forget(&folding.block.all_comments());
    run.draft.trail.heirs = Some(Heirs { rule, is_forgotten: true, host: Some(folding.host) });
    run.draft.folding = Some(Box::new(folding));
}

fn prepare<'a>(run: &RuleRun<'_, '_, 'a>, fold: &'a Fold) -> Result<Folding<'a>, String> {
    let (context, own) = (run.context, run.draft.block());
    let host = host(context, own, fold).ok_or("the code of this module does not show which one that is")?;
    if let Some(why) = obstacle(run, fold, host) {
        return Err(why);
    }

    let mut scope = run.scope(&[]).about(None);
    let is_content = |item: &&Item| {
        !META.contains(&nested::name(item)) && fold.by.iter().all(|(name, _)| name != nested::name(item))
    };
    let items = match &fold.value {
        Some(template) => vec![Item::attribute(ELEMENTS, &scope.evaluate(template))],
        None => own.body.items.iter().filter(is_content).map(|item| item.clone().take()).collect(),
    };
    let mut block = Item::block(&fold.to, &[], items);
    if let Some(reason) = block.values().flat_map(Expr::nodes).find_map(Expr::as_error) {
        return Err(format!("it cannot be written there. {reason}"));
    }
    fit_instances(&mut block, own, host, own.body.value(&fold.by[0].0))?;
    if reaches(context, block.values(), host) {
        return Err(format!("its values depend on `{}`, which would then depend on itself", BlockAddress::of(&host)));
    }
    block.add_comments(&run.draft.item.clone().take().comments_above());
    let dependencies = own.body.value("depends_on").into_iter().flat_map(Expr::children);
    Ok(Folding {
        rule: run.rule,
        host,
        block,
        order: fold.order.as_ref().and_then(|order| to_number(&scope.evaluate(order).value()?)),
        depends_on: dependencies.filter(|entry| !reaches(context, [*entry], host)).cloned().collect(),
    })
}

/// The resource of this module that the first argument of `by` refers to, or else the only one that has all of them
/// written in the same way.
fn host<'a>(context: BlockContext<'_, 'a>, own: &Block, fold: &Fold) -> Option<DeclaredBlock<'a>> {
    let (resolver, (argument, attribute)) = (context.resolver, fold.by.first()?);
    let is_eligible = |host: &DeclaredBlock<'a>| {
        let of_host = &mut |node: &Expr| Some(host.body.value(node.as_name()?).map_or_else(Expr::null, Expr::clone));
        fold.condition.as_ref().is_none_or(|condition| {
            let decision = resolver.decide(&instantiate(condition, of_host), &Position::block(context.module, host));
            decision == Decision::Certain(true)
        })
    };
    let declared = fold.hosts.iter().flat_map(|name| resolver.declarations(context.module).of_type("resource", name));
    let candidates = Vec::from_iter(declared.filter(is_eligible));

    let origins = Origin::untyped(&resolver.origins(own.body.value(argument)?, &Position::block(context.module, own)));
    let is_named = |host: &&DeclaredBlock| {
        let names = |origin: &Origin| match origin {
            Origin::Object(object) => object.owner.id == host.id && object.names() == [attribute.as_str()],
            _ => false,
        };
        !origins.is_empty() && origins.iter().all(names)
    };
    let is_alike = |host: &&DeclaredBlock| {
        fold.by.iter().all(|(argument, attribute)| {
            let both = own.body.value(argument).zip(host.body.value(attribute));
            both.is_some_and(|(a, b)| a.same_as(b) && !a.mentions("each") && !a.mentions("count"))
        })
    };
    let alike = Vec::from_iter(candidates.iter().filter(is_alike));
    candidates.iter().find(is_named).or(alike.first().copied().filter(|_| alike.len() == 1)).copied()
}

fn obstacle(run: &RuleRun, fold: &Fold, host: DeclaredBlock) -> Option<String> {
    let (context, own, name) = (run.context, run.draft.block(), BlockAddress::of(&host));
    let file = &context.resolver.project.modules[context.module].files[host.id.site.file];
    let declarations = context.resolver.declarations(context.module).all("resource", host.label(0), host.label(1));
    let provider = |block: &Block| block.body.value("provider").map(|provider| provider.text().to_owned());
    let of_host = host.block.body.items.iter().flat_map(Item::values);
    Some(match () {
        _ if run.is_overridden() || declarations.len() > 1 => "an override file changes one of the two".into(),
        _ if !file.editable || file.is_json => format!("tfhop cannot restructure the file that holds `{name}`"),
        _ if provider(own) != provider(&host) => format!("`{name}` has another `provider`"),
        _ if !run.ignored_paths().is_empty() => "its `ignore_changes` has nowhere to go".into(),
        _ if ignored_paths(&host.body).iter().any(|path| path.first().is_none_or(|first| *first == fold.to)) => {
            format!("the `ignore_changes` of `{name}` would cover it")
        }
        _ if fold.value.is_none() && nested::named(&host.body, &fold.to).next().is_some() => {
            format!("`{name}` has that block already")
        }
        _ if reaches(context, of_host, context.original) => format!("`{name}` depends on this resource"),
        _ => return run.irreplaceable(&[]),
    })
}

/// Repeats the block so that each instance of the host gets what the resource's instances held for it.
fn fit_instances(block: &mut Item, own: &Block, host: DeclaredBlock, link: Option<&Expr>) -> Result<(), String> {
    fn repetition(block: &Block) -> Option<(&'static str, &Expr)> {
        ["count", "for_each"].into_iter().find_map(|name| Some((name, block.body.value(name)?.bare())))
    }
    let (address, own_repetition) = (BlockAddress::of(&host), repetition(own));
    // Which instance of the host is meant, and what the host itself calls its key.
    let mut selection = None;
    if let Some((argument, value)) = repetition(&host) {
        let host_key = Expr::path(if argument == "count" { "count.index" } else { "each.key" });
        let unclear = || format!("the code does not show which instance of `{address}` is meant");
        let names_host = link.is_some_and(|link| link.nodes().any(|node| node.text() == address.as_str()));
        let read = link.map(Expr::bare).filter(|link| link.is_step());
        let index = read.and_then(|read| index_into(read.child(0), &address));
        // Any other expression, such as a conditional, may choose among several instances.
        if names_host && index.is_none() && at_most_one(value).is_none() {
            return Err(unclear());
        }
        let is_same = own_repetition.is_some_and(|(name, own)| name == argument && own.same_as(value));
        let is_only = |index: &Expr| index.text() == "0" && at_most_one(value).is_some();
        let is_over_host = own_repetition.is_some_and(|(_, over)| over.text() == address.as_str());
        let is_paired = match &index {
            Some(index) => is_same && (index.same_as(&host_key) || is_only(index)),
            None => is_same && at_most_one(value).is_some(),
        };
        if is_over_host && index.as_ref().is_none_or(|index| index.same_as(&host_key)) {
            let instance = address.reference().index(&host_key);
            nested::bind_item(block, "each", &host_key, &instance);
            return Ok(());
        }
        match index {
            _ if is_paired => return Ok(()),
            Some(index) if is_only(&index) => {}
            Some(index) => selection = Some((index, host_key)),
            // A resource that only has the host's name may be meant for an object that is managed elsewhere.
            None if at_most_one(value).is_some() && argument == "count" && names_host => {}
            None => return Err(unclear()),
        }
    }

    let label = nested::name(block).to_owned();
    let iterator = nested::unused_name(&label, &Vec::from_iter(block.values()));
    let (key, value) = (Expr::name(&iterator).attribute("key"), Expr::name(&iterator).attribute("value"));
    let rebind = |code: &Expr| match own_repetition {
        Some(("count", _)) => with_index(code, &value),
        Some(_) => nested::bind(code, "each", &key, &value).unwrap_or_else(|| code.clone()),
        None => code.clone(),
    };
    block.map_values(&mut |code| Some(rebind(code)));
    let for_each = own_repetition.map(|(argument, over)| match (argument, at_most_one(over)) {
        ("count", Some(condition)) => condition.choose(&Expr::array([Expr::number(0)]), &Expr::array::<Expr>([])),
        ("count", None) => Expr::call("range", [over.clone()]),
        _ => over.clone(),
    });
    for_each.into_iter().for_each(|for_each| nested::repeat(block, &for_each, Some(&iterator)));
    enabled(own).into_iter().for_each(|enabled| nested::narrow(block, enabled));
    if let Some((index, host_key)) = selection {
        // An index converts its key, and `==` does not.
        let convert = if host_key.text() == "count.index" { "tonumber" } else { "tostring" };
        let index = Expr::call(convert, [rebind(&index)]).simplified();
        nested::narrow(block, &host_key.binary(Operator::Eq, &index));
    }
    Ok(())
}

/// The key in `address[key]`, if the node is that.
fn index_into(node: &Expr, address: &BlockAddress) -> Option<Expr> {
    let is_into = *node.kind() == Kind::Index && node.child(0).text() == address.as_str();
    is_into.then(|| node.child(1).bare().clone())
}

/// The condition of a `count` that is one or zero.
fn at_most_one(count: &Expr) -> Option<Expr> {
    match count.branches().map(|(condition, then, otherwise)| (condition, then.text(), otherwise.text())) {
        Some((condition, "1", "0")) => Some(condition.clone()),
        Some((condition, "0", "1")) => Some(condition.negated()),
        _ => (count.text() == "1").then(|| Expr::bool(true)),
    }
}

/// Whether the values depend on `target` or on something that is folded into it, through anything in the module.
fn reaches<'e, 'a: 'e>(
    context: BlockContext<'_, 'a>,
    values: impl IntoIterator<Item = &'e Expr>,
    target: DeclaredBlock,
) -> bool {
    let declared = context.resolver.declarations(context.module);
    let (mut waiting, mut seen) = (Vec::from_iter(values), HashSet::default());
    let will_join = |block: DeclaredBlock| {
        let rules = context.catalog.type_rules(Subject::Resource, block.label(0));
        rules.iter().flat_map(|found| &found.rules).any(|rule| {
            matches!(&rule.operation, Operation::Fold(fold) if host(context, &block, fold).is_some_and(|host| host.id == target.id))
        })
    };
    while let Some(value) = waiting.pop() {
        for names in value.nodes().filter_map(Expr::dotted).filter(|names| seen.insert(names.clone())) {
            let block = match names[..] {
                ["local", name] => {
                    waiting.extend(declared.local(name));
                    continue;
                }
                ["module", name] => declared.block("module", name, ""),
                ["data", type_name, name] => declared.block("data", type_name, name),
                [type_name, name] => declared.block("resource", type_name, name),
                _ => None,
            };
            match block {
                Some(block) if block.id == target.id || will_join(block) => return true,
                Some(block) => waiting.extend(block.block.body.items.iter().flat_map(Item::values)),
                None => {}
            }
        }
    }
    false
}

/// Writes into the host what was folded into one of its arguments. Each folding comes with the address that it had.
pub fn receive<'a>(host: &mut Draft<'a>, mut foldings: Vec<(BlockAddress, Folding<'a>)>) {
    if foldings.iter().all(|(_, folding)| folding.order.is_some()) {
        foldings.sort_by(|(_, a), (_, b)| a.order.unwrap_or_default().total_cmp(&b.order.unwrap_or_default()));
    }
    let blocks = Vec::from_iter(foldings.iter().map(|(_, folding)| &folding.block));
    let name = nested::name(blocks[0]).to_owned();
    let lists = blocks.iter().map(|block| Some((*block, nested::content(block)?.value(ELEMENTS)?.clone())));
    let at = match lists.collect::<Option<Vec<_>>>() {
        Some(lists) => {
            let list = elements(lists, true);
            let value = match host.body(&[]).value(&name).filter(|own| !own.is_null()) {
                Some(own) => extended(own, &list),
                None => unless_absent(&blocks, &list, &Expr::null()),
            };
            let id = write(host.body_mut(&[]), &name, &value);
            let comments = Vec::from_iter(blocks.iter().flat_map(|block| block.all_comments()));
            host.get_mut(&[], id).into_iter().for_each(|item| item.keep_comments(&comments));
            id
        }
        None => {
            blocks.iter().for_each(|block| append(host.body_mut(&[]), (*block).clone()));
            blocks[0].id
        }
    };
    for (address, Folding { rule, depends_on, .. }) in foldings {
        if !depends_on.is_empty() {
            let body = host.body_mut(&[]);
            let mut all = Vec::from_iter(body.value("depends_on").into_iter().flat_map(Expr::children).cloned());
            all.extend(Vec::from_iter(depends_on.into_iter().filter(|new| !all.iter().any(|had| had.same_as(new)))));
            write(body, "depends_on", &Expr::array(all));
        }
        host.edited(rule, at, std::slice::from_ref(&name), &format!("`{address}` is now a part of `{name}`."));
        let expected =
            |difference| Expected { rule: rule.id.to_string(), address: BlockAddress::default(), difference };
        host.expected.extend(rule.expect.iter().cloned().map(expected));
    }
}

/// The host's own list, with `list` after it.
fn extended(own: &Expr, list: &Expr) -> Expr {
    let or_empty = |value: &Expr| if value.is_null() { Expr::array::<Expr>([]) } else { value.clone() };
    let own = own.branches().map_or(own.clone(), |(condition, a, b)| condition.choose(&or_empty(a), &or_empty(b)));
    concatenated(&[&own, list])
}

/// Sets an argument, which goes before Terraform's own if it is new.
fn write(body: &mut Body, name: &str, value: &Expr) -> ItemId {
    if let Some(existing) = body.get_mut(name) {
        existing.set_value(value);
        return existing.id;
    }
    let item = Item::attribute(name, value).spaced();
    let (id, at) = (item.id, body.items.iter().position(|item| ["depends_on", "lifecycle"].contains(&item.name())));
    body.items.insert(at.unwrap_or(body.items.len()), item);
    id
}
