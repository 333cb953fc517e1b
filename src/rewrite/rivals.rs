//! Finds the resource that already manages what a rule would extract, since two owners would undo each other's work.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::analysis::{Origin, Position, Resolver};
use crate::hcl::Expr;
use crate::project::{BlockId, DeclaredBlock, ModuleId};
use crate::rules::Extract;

/// How a resource names its parent.
#[derive(PartialEq, Eq, Hash)]
enum Link {
    Reference(BlockId),
    Literal(String),
    /// Code that is no literal means the same only within one module.
    Code(ModuleId, String),
}

/// For each extracted type, the resources of that type in a group of modules, by what they link to.
#[derive(Default)]
pub struct Rivals(RefCell<HashMap<String, HashMap<Link, (ModuleId, String)>>>);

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
                links(resolver, block, argument).into_iter().map(move |link| (link, rival.clone()))
            };
            blocks.flat_map(linked).collect()
        });
        if rivals.is_empty() {
            return None;
        }
        // An id is not in the code, but it is often the name, which the parent may set under the link's own name.
        let names = [attribute.as_str(), argument, "name"].into_iter().flat_map(|name| links(resolver, parent, name));
        let names = names.filter(|link| !matches!(link, Link::Reference(_)));
        let (module, address) =
            [Link::Reference(parent.id)].into_iter().chain(names).find_map(|link| rivals.get(&link))?;
        Some(match *module == parent.id.module {
            true => format!("`{address}`"),
            false => format!("`{address}` in `{}`", resolver.project.relative(&resolver.project.modules[*module].dir)),
        })
    }
}

/// Everything that the block's argument is seen to name.
fn links<'a>(resolver: &Resolver<'a>, block: DeclaredBlock<'a>, argument: &str) -> Vec<Link> {
    let Some(value) = resolver.body_with(block, argument).value(argument) else { return Vec::new() };
    let origins = Origin::untyped(&resolver.origins(value, &Position::block(block.id.module, &block)));
    let owner = |origin: &Origin| {
        if let Origin::Object(object) = origin { Some(Link::Reference(object.owner.id)) } else { None }
    };
    let mut links = Vec::from_iter(origins.iter().filter_map(owner));
    let literals = resolver.values_from(origins).seen;
    links.extend(literals.iter().filter_map(Expr::as_string).filter(|text| !text.is_empty()).map(Link::Literal));
    // `each` and `count` stand for other values in each block.
    let is_own = value.mentions("each") || value.mentions("count");
    let repetition = ["for_each", "count"].into_iter().filter_map(|name| block.body.value(name)).filter(|_| is_own);
    let code = repetition.chain([value]).map(|part| part.bare().text()).collect::<Vec<_>>().join("\n");
    links.extend((!value.is_literal()).then_some(Link::Code(block.id.module, code)));
    links
}
