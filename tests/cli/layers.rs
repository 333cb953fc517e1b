//! The layers of `docs/architecture.md`: a module of `src/` imports only from lower ones, and no siblings form a cycle.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::Visit;

/// From the bottom up.
const LAYERS: &[&[&str]] = &[
    &["base", "hcl"],
    &["model", "eval"],
    &["project", "schema", "secrets"],
    &["rules", "analysis", "terraform", "registry", "store", "git"],
    &["rewrite", "steps", "rehearse", "plan_diff", "report"],
    &["doctor", "authoring", "releases"],
    &["verify"],
    &["commands"],
    &["cli"],
];

/// The names from the crate's root down to a module or an item.
type ItemPath = Vec<String>;

/// What one file names in the rest of the crate.
#[derive(Default)]
struct Imports {
    /// The module that is being read.
    here: ItemPath,
    paths: BTreeSet<ItemPath>,
    /// The module that each `pub use` takes its name from.
    exported: BTreeMap<ItemPath, ItemPath>,
}

impl Imports {
    fn of(module: &[String], source: &str) -> Self {
        let mut imports = Self { here: module.to_vec(), ..Self::default() };
        imports.visit_file(&syn::parse_file(source).unwrap());
        imports
    }

    fn add(&mut self, written: &[String]) {
        let ups = written.iter().take_while(|name| *name == "super").count();
        match written.first().map(String::as_str) {
            Some("crate") => self.paths.insert(written[1..].to_vec()),
            Some("super") => self.paths.insert([&self.here[..self.here.len() - ups], &written[ups..]].concat()),
            _ => false,
        };
    }
}

fn leaves(tree: &syn::UseTree, above: &[String]) -> Vec<ItemPath> {
    let with = |name: &syn::Ident| [above, &[name.to_string()]].concat();
    match tree {
        syn::UseTree::Path(path) => leaves(&path.tree, &with(&path.ident)),
        syn::UseTree::Name(name) => vec![with(&name.ident)],
        syn::UseTree::Rename(rename) => vec![with(&rename.ident)],
        syn::UseTree::Glob(_) => vec![above.to_vec()],
        syn::UseTree::Group(group) => group.items.iter().flat_map(|tree| leaves(tree, above)).collect(),
    }
}

impl Visit<'_> for Imports {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        for path in leaves(&item.tree, &[]) {
            self.add(&path);
            if let (syn::Visibility::Public(_), [from, .., name]) = (&item.vis, &path[..]) {
                let below = |name: &String| [&self.here[..], std::slice::from_ref(name)].concat();
                self.exported.insert(below(name), below(from));
            }
        }
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.add(&Vec::from_iter(path.segments.iter().map(|segment| segment.ident.to_string())));
        syn::visit::visit_path(self, path);
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        self.here.push(module.ident.to_string());
        syn::visit::visit_item_mod(self, module);
        self.here.pop();
    }

    /// A macro's arguments are only tokens, so the paths from the crate's root are picked out of their text.
    fn visit_macro(&mut self, call: &syn::Macro) {
        let text = call.tokens.to_string().replace(" :: ", "::");
        for word in text.split(|c: char| !(c.is_alphanumeric() || matches!(c, '_' | ':'))) {
            if word.starts_with("crate::") {
                self.add(&Vec::from_iter(word.split("::").map(str::to_owned)));
            }
        }
    }
}

fn read_sources(dir: &Path, module: &[String], found: &mut BTreeMap<ItemPath, String>) {
    for path in fs::read_dir(dir).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let below = if name == "mod" { module.to_vec() } else { [module, &[name]].concat() };
        if path.is_dir() {
            read_sources(&path, &below, found);
        } else if path.extension().is_some_and(|extension| extension == "rs") && below != ["lib"] && below != ["main"] {
            found.insert(below, fs::read_to_string(path).unwrap());
        }
    }
}

/// A sentence for each import that breaks the layers, and for each module that is part of a cycle.
fn faults(sources: &BTreeMap<ItemPath, String>) -> Vec<String> {
    let layer = |path: &[String]| LAYERS.iter().position(|layer| layer.contains(&path[0].as_str()));
    let imports: Vec<_> = sources.iter().map(|(module, source)| (module, Imports::of(module, source))).collect();
    let exported: BTreeMap<_, _> = imports.iter().flat_map(|(_, imports)| &imports.exported).collect();
    let (mut faults, mut uses) = (BTreeSet::new(), BTreeMap::<ItemPath, BTreeSet<ItemPath>>::new());
    for (module, imports) in &imports {
        if layer(module).is_none() {
            faults.insert(format!("{} is in no layer", module[0]));
        }
        for path in &imports.paths {
            let shared = module.iter().zip(path).take_while(|(a, b)| a == b).count();
            if shared == 0 && layer(path) >= layer(module) {
                faults.insert(format!("{} imports {}, which is not in a lower layer", module.join("::"), path[0]));
            } else if shared > 0 && shared < module.len().min(path.len()) {
                let named = path[..=shared].to_vec();
                let sibling = exported.get(&named).map_or(named.clone(), |&from| from.clone());
                let own = module[..=shared].to_vec();
                uses.entry(own.clone()).or_default().extend((sibling != own).then_some(sibling));
            }
        }
    }
    for start in uses.keys() {
        let (mut reached, mut waiting) = (BTreeSet::new(), vec![start]);
        while let Some(module) = waiting.pop() {
            waiting.extend(uses.get(module).into_iter().flatten().filter(|&next| reached.insert(next)));
        }
        faults.extend(reached.contains(start).then(|| format!("{} is part of a cycle", start.join("::"))));
    }
    faults.into_iter().collect()
}

#[test]
fn modules_import_only_from_lower_layers_and_form_no_cycle() {
    let mut sources = BTreeMap::new();
    read_sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), &[], &mut sources);
    for name in LAYERS.concat() {
        assert!(sources.contains_key(&[name.to_owned()][..]), "src/ has no module `{name}`");
    }
    let faults = faults(&sources);
    assert!(faults.is_empty(), "see docs/architecture.md:\n{}", faults.join("\n"));
}

#[test]
fn each_way_to_break_the_layers_is_found() {
    let sources = [
        ("hcl::a", "use crate::{cli::Args, hcl::b::B};"),
        ("hcl::b", "fn f() { super::c::g() }"),
        ("hcl::c", "use super::A;"),
        ("hcl", "pub use a::A;"),
        ("steps::a", "fn f() { format!(\"{}\", crate::rewrite::NAME); crate::model::f() }"),
        ("store::a", "mod tests { use super::super::super::verify::*; }"),
        ("novel", ""),
    ];
    let sources = sources.map(|(module, code)| (module.split("::").map(str::to_owned).collect(), code.to_owned()));
    assert_eq!(
        faults(&sources.into()),
        [
            "hcl::a imports cli, which is not in a lower layer",
            "hcl::a is part of a cycle",
            "hcl::b is part of a cycle",
            "hcl::c is part of a cycle",
            "novel is in no layer",
            "steps::a imports rewrite, which is not in a lower layer",
            "store::a imports verify, which is not in a lower layer",
        ]
    );
}
