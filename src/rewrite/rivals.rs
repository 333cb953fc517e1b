//! Finds the resource that already manages what a rule would extract, since two owners would undo each other's work.

use std::cell::RefCell;

use foldhash::HashMap;

use crate::analysis::{Origin, Position, Resolver};
use crate::hcl::Expr;
use crate::project::{BlockId, DeclaredBlock, ModuleId};
use crate::rules::Extract;

/// How many blocks a link is followed through.
const MAX_DEPTH: usize = 3;

/// How a resource names its parent.
#[derive(PartialEq, Eq, Hash)]
enum Link {
    Reference(BlockId),
    Literal(String),
    /// Code that is no literal means the same only within one module.
    Code(ModuleId, String),
}

/// The module and address of each resource of one type, by what it links to.
type ByLink = HashMap<Link, (ModuleId, String)>;

/// For each extracted type, the resources of that type in a group of modules.
#[derive(Default)]
pub struct Rivals(RefCell<HashMap<String, ByLink>>);

impl Rivals {
    /// The rival of what would be extracted from `parent`, as a message names it.
    pub fn of<'a>(&self, resolver: &Resolver<'a>, extract: &Extract, parent: DeclaredBlock<'a>) -> Option<String> {
        let (argument, attribute) = extract.link.first()?;
        let mut by_type = self.0.borrow_mut();
        let rivals = by_type.entry(extract.to.clone()).or_insert_with(|| {
            let mut modules = Vec::from_iter(resolver.modules());
            modules.sort_unstable();
            let blocks = modules.into_iter().flat_map(|id| resolver.declarations(id).of_type("resource", &extract.to));
            let linked = |block: DeclaredBlock<'a>| {
                let rival = (block.id.module, format!("{}.{}", block.label(0), block.label(1)));
                links(resolver, block, argument, 0).into_iter().map(move |link| (link, rival.clone()))
            };
            blocks.flat_map(linked).collect()
        });
        if rivals.is_empty() {
            return None;
        }
        // An id is not in the code, but it is often the name, which the parent may set under the link's own name.
        let names = [attribute.as_str(), argument, "name"]
            .into_iter()
            .flat_map(|name| links(resolver, parent, name, MAX_DEPTH));
        let names = names.filter(|link| !matches!(link, Link::Reference(_)));
        let (module, address) =
            [Link::Reference(parent.id)].into_iter().chain(names).find_map(|link| rivals.get(&link))?;
        Some(match *module == parent.id.module {
            true => format!("`{address}`"),
            false => format!("`{address}` in `{}`", resolver.project.relative(&resolver.project.modules[*module].dir)),
        })
    }
}

/// Everything that the block's argument is seen to name. Another block that it reads may name the parent in its turn,
/// as a data source does.
fn links<'a>(resolver: &Resolver<'a>, block: DeclaredBlock<'a>, argument: &str, depth: usize) -> Vec<Link> {
    let Some(value) = resolver.body_with(block, argument).value(argument) else { return Vec::new() };
    let at = Position::block(block.id.module, &block);
    let mut waiting = resolver.origins(value, &at);
    let literals = resolver.values_from(waiting.clone()).seen;
    let mut found =
        Vec::from_iter(literals.iter().filter_map(Expr::as_string).filter(|text| !text.is_empty()).map(Link::Literal));
    // `each` and `count` stand for other values in each block.
    let code = |value: &Expr, module| {
        let is_own = value.mentions("each") || value.mentions("count");
        let repetition = ["for_each", "count"].into_iter().filter_map(|name| block.body.value(name)).filter(|_| is_own);
        let parts = Vec::from_iter(repetition.chain([value]).map(|part| part.bare().text()));
        (!value.is_literal()).then(|| Link::Code(module, parts.join("\n")))
    };
    found.extend(code(value, at.module));
    while let Some(origin) = waiting.pop() {
        match origin {
            Origin::Object(object) => {
                found.push(Link::Reference(object.owner.id));
                found.extend(
                    (depth < MAX_DEPTH)
                        .then(|| links(resolver, object.owner, argument, depth + 1))
                        .into_iter()
                        .flatten(),
                );
            }
            Origin::Each(inner) | Origin::Typed(_, inner) => waiting.extend(inner.iter().cloned()),
            // This is the idiom for a resource with a `count` of 0 or 1.
            Origin::Written(ref call, ref at) if let Some([_, list]) = call.arguments_of("join").as_deref() => {
                waiting.extend(resolver.origins(list, at))
            }
            Origin::Written(value, at) => found.extend(code(&value, at.module)),
            _ => {}
        }
    }
    found
}
