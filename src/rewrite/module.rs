//! One module's way through the phases: rules, then references, then what repair learned.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use super::catalog::Catalog;
use super::contract::Request;
use super::draft::{Draft, Names, Note, Setting, subject_of};
use super::ignore::Ignores;
use super::references::{Reader, Trails};
use super::{block, calls, constraints, learned};
use crate::analysis::World;
use crate::hcl::{Block, Item};
use crate::model::{Finding, Kind, Learned};
use crate::project::record::Start;
use crate::project::{Module, ModuleId, Place, Site, SourceFile, provider_of};

/// What a root without a provider block gets. Writing one could clash with a block that a wrapper generates.
static IMPLIED_PROVIDER: LazyLock<Item> = LazyLock::new(|| Item::block("provider", &[], Vec::new()));

pub struct ModuleWork<'a> {
    pub id: ModuleId,
    pub module: &'a Module,
    /// Test files are numbered after the others.
    pub drafts: BTreeMap<Site, Box<Draft<'a>>>,
    /// The rules that each hop still owes, by provider.
    pub hops: BTreeMap<String, Vec<&'a str>>,
}

pub fn files(module: &Module) -> impl Iterator<Item = &SourceFile> {
    module.files.iter().chain(&module.tests)
}

fn blocks(module: &Module) -> impl Iterator<Item = (Site, &SourceFile, &Item, &Block)> {
    files(module)
        .enumerate()
        .flat_map(|(index, file)| file.blocks().map(move |(item, a, b)| (Site { file: index, item }, file, a, b)))
}

pub fn ignores(file: &SourceFile, site: Site, item: &Item) -> Ignores {
    let source = file.document().ok().filter(|_| !file.is_json).map(|document| document.source_of(site.item));
    Ignores::of(item, source.unwrap_or_default())
}

impl<'a> ModuleWork<'a> {
    pub fn new(id: ModuleId, module: &'a Module) -> Self {
        Self { id, module, drafts: BTreeMap::new(), hops: BTreeMap::new() }
    }

    fn draft(&mut self, site: Site, item: &Item) -> &mut Draft<'a> {
        self.drafts.entry(site).or_insert_with(|| Draft::new(item.clone()).into())
    }

    pub fn apply_rules(
        &mut self,
        world: &World<'a>,
        request: &'a Request,
        catalog: &Catalog<'a>,
        start: &Start,
        trails: &mut Trails<'a>,
    ) {
        let (module, hop) = (self.module, catalog.hop);
        let ours: Vec<&str> = module
            .providers
            .iter()
            .filter(|p| p.is_any_of(&hop.provider.addresses))
            .map(|p| p.local_name.as_str())
            .collect();
        if ours.is_empty() {
            return;
        }
        let (names, mut pending) = (Names::default(), Vec::new());
        for (site, file, item, original) in blocks(module) {
            let is_read_only = !file.editable;
            let mut upgrade = |item: &Item, original: &'a Block, ignores: &Ignores| {
                subject_of(original).filter(|_| ours.contains(&provider_of(original)))?;
                let setting = Setting {
                    world,
                    request,
                    catalog,
                    module: self.id,
                    start,
                    file,
                    original,
                    names: &names,
                    is_read_only,
                };
                let mut draft = block::upgrade(setting, item, ignores)?;
                trails.insert(original, std::mem::take(&mut draft.trail));
                pending.append(&mut draft.pending);
                Some(draft)
            };
            if original.ident() == "check" {
                let ignores = ignores(file, site, item);
                let scoped = original
                    .body
                    .items
                    .iter()
                    .enumerate()
                    .filter_map(|(index, data)| Some((index, upgrade(data, data.as_block()?, &ignores)?)));
                for (index, mut inner) in scoped.collect::<Vec<_>>() {
                    let outer = self.draft(site, item);
                    outer.notes.append(&mut inner.notes);
                    outer.added.append(&mut inner.added);
                    if inner.is_changed {
                        outer.block_mut().body.items[index] = inner.item;
                    }
                }
            } else if subject_of(original).is_some() {
                let draft = upgrade(item, original, &ignores(file, site, item));
                self.drafts.extend(
                    draft.filter(|draft| draft.is_changed || !draft.notes.is_empty()).map(|draft| (site, draft.into())),
                );
            }
            let may_raise = module.place == Place::Local && request.selection.prepare.is_none();
            if may_raise && !constraints::find(original, module, hop).is_empty() {
                constraints::raise(self.draft(site, item), module, hop);
            }
        }
        let is_configured = |(_, _, _, block): (Site, &SourceFile, &Item, &Block)| {
            block.ident() == "provider" && ours.contains(&block.label(0))
        };
        if let Some((site, file, item, _)) =
            blocks(module).next().filter(|_| module.is_root && !blocks(module).any(is_configured))
        {
            let (stand_in, names) = (&*IMPLIED_PROVIDER, &names);
            let Some(original) = stand_in.as_block() else { return };
            let setting =
                Setting { world, request, catalog, module: self.id, start, file, original, names, is_read_only: false };
            for Note { finding, .. } in
                block::upgrade(setting, stand_in, &Ignores::default()).into_iter().flat_map(|draft| draft.notes)
            {
                let message = format!(
                    "There is no `provider \"{}\"` block to edit here, so see to this where the provider is configured. {}",
                    ours[0], finding.message
                );
                let note = Note {
                    finding: Finding { kind: Kind::Review, pinned: false, message: message.into(), ..finding },
                    at: item.id,
                    is_doubt: false,
                };
                self.draft(site, item).notes.push(note);
            }
        }
        self.hops.insert(hop.provider.name.clone(), pending);
    }

    pub fn rewrite_references(&mut self, world: &World<'a>, trails: &Trails<'a>) {
        let mut reader = Reader::new(world, trails, self.id);
        // The rules have treated such a value as unknown.
        world.is_cut_short.set(false);
        for (site, _, item, original) in blocks(self.module) {
            let edits = reader.block(self.drafts.get(&site).map_or(item, |draft| &draft.item), Some(original));
            if world.is_cut_short.take() {
                let message = "A value here has too many sources, or comes through too many locals, variables and loops, to \
                    follow. Check its references yourself.";
                reader.notes.push(Note::new("tfhop/limit", Kind::Review, item.id, message));
            }
            if edits.is_empty() && reader.notes.is_empty() && !self.drafts.contains_key(&site) {
                continue;
            }
            let draft = self.draft(site, item);
            let mut finish = |draft: &mut Draft, edits: Option<_>| {
                let edits = edits.unwrap_or_else(|| reader.block(&draft.item, None));
                if let Some(id) = draft.step.as_mut().and_then(|step| step.config_id.as_mut()) {
                    *id = reader.loose(id, draft.item.as_block().unwrap_or(original));
                }
                draft.notes.append(&mut reader.notes);
                if !edits.is_empty() {
                    draft.is_changed = true;
                    edits.apply(&mut draft.item);
                }
            };
            finish(draft, Some(edits));
            draft.added.iter_mut().for_each(|added| finish(added, None));
        }
    }

    pub fn apply_learned(&mut self, request: &Request) {
        let mut wanted: HashMap<&str, Vec<_>> = HashMap::new();
        for learned in &request.learned {
            if let Learned::Value { module, address, path, value, reason } = learned
                && *module == self.id
            {
                wanted.entry(address).or_default().push((path, value, reason));
            }
        }
        if wanted.is_empty() {
            return;
        }
        for (site, _, item, _) in
            blocks(self.module).filter(|(_, file, _, block)| block.ident() == "resource" && !file.is_override)
        {
            let write = |draft: &mut Draft| {
                for (path, value, reason) in wanted.get(draft.address().as_str()).into_iter().flatten() {
                    learned::write(draft, path, value, reason);
                }
            };
            let draft = self.draft(site, item);
            write(draft);
            draft.added.iter_mut().for_each(write);
        }
    }

    pub fn check_calls(&mut self, world: &World<'a>, obstacles: &HashMap<ModuleId, Vec<(Kind, String)>>) {
        let module = self.module;
        for call in &module.calls {
            let Some(&(site, _)) = world.declarations(self.id).all("module", &call.name, "").first() else { continue };
            let Ok(document) = module.files[site.file].document() else { continue };
            let item = &document.body.items[site.item];
            if let Some(note) = calls::note(world.project, call, item.id, obstacles) {
                self.draft(site, item).notes.push(note);
            }
        }
    }
}
