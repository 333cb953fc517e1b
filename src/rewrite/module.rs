//! Takes one module through its rules, then the rewriting of references, then the values from repair.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use foldhash::HashMap;
use semver::Version;

use super::context::{BlockContext, ModuleNames, subject_of};
use super::contract::Request;
use super::draft::Draft;
use super::ignore::Ignores;
use super::moved_call::CallRewriter;
use super::note::Note;
use super::references::{ReferenceRewriter, Trails};
use super::rivals::Rivals;
use super::{block, calls, constraints, learned, overrides, terragrunt};
use crate::analysis::Resolver;
use crate::hcl::{Expr, Item};
use crate::model::{BlockAddress, Finding, Kind, Learned, constraint};
use crate::project::record::Start;
use crate::project::{DeclaredBlock, Module, ModuleId, Site, SourceFile, provider_of};
use crate::rules::{Catalog, Hop, ModuleHop, MovedCall};

/// The stand-in that the rules see if a root has no provider block. Writing a real one could clash with a block that a
/// wrapper generates.
static IMPLIED_PROVIDER: LazyLock<Item> = LazyLock::new(|| Item::block("provider", &[], Vec::new()));

/// The blocks that did not come out as valid code, each with the reason.
pub type Faults = BTreeMap<Site, String>;

/// What the modules of a group have in common.
#[derive(Clone, Copy)]
pub struct Shared<'s, 'a> {
    pub resolver: &'s Resolver<'a>,
    pub request: &'a Request,
    pub rivals: &'s Rivals,
}

pub struct ModuleWork<'a> {
    pub id: ModuleId,
    pub module: &'a Module,
    /// The blocks that have an edit or a finding. Test files are numbered after the others.
    pub drafts: BTreeMap<Site, Draft<'a>>,
    /// The rules that each hop still owes, by provider.
    pub hops: BTreeMap<String, Vec<&'a str>>,
    /// See [`ModuleOutcome::needs`](crate::model::ModuleOutcome::needs).
    pub needs: BTreeMap<String, Version>,
    /// These blocks are not written.
    pub faults: Faults,
}

pub fn files(module: &Module) -> impl Iterator<Item = &SourceFile> {
    module.files.iter().chain(&module.tests)
}

fn blocks(id: ModuleId, module: &Module) -> impl Iterator<Item = (Site, &SourceFile, &Item, DeclaredBlock<'_>)> {
    files(module).enumerate().flat_map(move |(file, source)| {
        source.blocks().filter_map(move |(index, item, _)| {
            let site = Site { file, item: index };
            Some((site, source, item, DeclaredBlock::new(id, site, item)?))
        })
    })
}

impl<'a> ModuleWork<'a> {
    pub fn new(id: ModuleId, module: &'a Module, faults: Faults) -> Self {
        Self { id, module, drafts: BTreeMap::new(), hops: BTreeMap::new(), needs: BTreeMap::new(), faults }
    }

    fn draft(&mut self, site: Site, item: &Item) -> &mut Draft<'a> {
        self.drafts.entry(site).or_insert_with(|| Draft::new(item.clone()))
    }

    pub fn apply_rules(
        &mut self,
        Shared { resolver, request, rivals }: Shared<'_, 'a>,
        catalog: &Catalog<'a>,
        start: &Start,
        trails: &mut Trails<'a>,
    ) {
        let (id, module, hop) = (self.id, self.module, catalog.hop);
        let local_names = module.local_names(&hop.provider.addresses);
        let Some(local_name) = local_names.first() else { return };
        let (names, mut pending) = (&ModuleNames::default(), Vec::new());
        let context = |file: &'a SourceFile, original: DeclaredBlock<'a>, is_read_only| BlockContext {
            resolver,
            request,
            catalog,
            module: id,
            start: start.of(file.disk_path(), &original),
            file,
            original,
            names,
            rivals,
            is_read_only,
        };

        let is_ours = |block: &DeclaredBlock| subject_of(block).is_some() && local_names.contains(&provider_of(block));
        for (site, file, item, original) in blocks(id, module) {
            let is_read_only = !file.editable || self.faults.contains_key(&site);
            let mut upgrade = |inner: &'a Item| {
                let original = DeclaredBlock::new(id, site, inner).filter(is_ours)?;
                let mut draft =
                    block::upgrade(context(file, original, is_read_only), inner, &Ignores::of(file, site.item))?;
                trails.insert(original, std::mem::take(&mut draft.trail));
                pending.append(&mut draft.pending);
                Some(draft)
            };
            if original.ident() == "check" {
                for (index, data) in original.block.body.items.iter().enumerate() {
                    upgrade(data).into_iter().for_each(|inner| self.draft(site, item).absorb(index, inner));
                }
            } else if let Some(draft) = upgrade(item).filter(|draft| draft.is_changed || !draft.notes.is_empty()) {
                self.drafts.insert(site, draft);
            }
        }

        self.fold_into_hosts();
        if module.files.iter().any(|file| file.is_override) {
            for (_, file, _, base) in
                blocks(id, module).filter(|(_, file, _, block)| !file.is_override && is_ours(block))
            {
                self.reconcile_overrides(context(file, base, !file.editable));
            }
        }

        let configures = |block: DeclaredBlock| block.ident() == "provider" && local_names.contains(&block.label(0));
        let mut merged =
            resolver.project.sources_of(id).chain([id]).map(|id| blocks(id, &resolver.project.modules[id]));
        if module.is_root
            && !merged.any(|mut blocks| blocks.any(|(.., block)| configures(block)))
            && let Some((site, file, first, _)) = blocks(id, module).next()
            && let Some(implied) = DeclaredBlock::new(id, site, &IMPLIED_PROVIDER)
            && let Some(draft) = block::upgrade(context(file, implied, false), &IMPLIED_PROVIDER, &Ignores::default())
        {
            for note in draft.notes {
                self.draft(site, first).notes.push(for_implied_provider(note, local_name, first));
            }
        }
        self.hops.insert(hop.provider.name.clone(), pending);
    }

    /// `needs` is the oldest release that takes the edits of this module and of those that it calls.
    pub fn raise_constraints(&mut self, hop: &Hop, needs: Option<&Version>) {
        let Some(start) = hop.modules.get(&self.id).filter(|_| self.hops.contains_key(&hop.provider.name)) else {
            return;
        };
        let (module, needs) = (self.module, start.is_library.then_some(needs));
        let change = |old: &str| match needs {
            Some(needs) => constraint::widen(old, &hop.to, needs),
            None => constraint::raise(old, &hop.to, hop.exact, !module.is_root),
        };
        for (site, _, item, original) in blocks(self.id, module) {
            if !constraints::find(&original, module, hop).is_empty() {
                constraints::raise(self.draft(site, item), module, hop, &change);
            }
        }
        self.needs.extend(needs.flatten().map(|version| (hop.provider.name.clone(), version.clone())));
    }

    /// Takes a call, and the blocks that override it, to the hop's release.
    pub fn move_call(
        &mut self,
        Shared { resolver, request, rivals }: Shared<'_, 'a>,
        (hop, catalog): (&'a ModuleHop, &Catalog<'a>),
        call: &'a MovedCall,
        names: &ModuleNames,
        trails: &mut Trails<'a>,
    ) {
        let module = self.module;
        let start = &Start::new(call.from.clone(), call.is_done.then(|| hop.to.clone()));
        let declared = resolver.declarations(self.id).all("module", &call.name, "");
        let is_fixed = |block: &DeclaredBlock| {
            !module.files[block.id.site.file].editable || self.faults.contains_key(&block.id.site)
        };
        let is_read_only = declared.iter().any(is_fixed);
        for (index, &original) in declared.iter().enumerate() {
            let (site, file) = (original.id.site, &module.files[original.id.site.file]);
            let Ok(document) = file.document() else { continue };
            let context = BlockContext {
                resolver,
                request,
                catalog,
                module: self.id,
                start,
                file,
                original,
                names,
                rivals,
                is_read_only,
            };
            let rewriter = CallRewriter { context, hop, call, ignores: &Ignores::of(file, site.item) };
            let mut draft = terragrunt::upgrade_call(&rewriter, &document.body.items[site.item]);
            let has_moved = draft.call.is_some();
            if index == 0 {
                draft.trail.is_repeat = call.is_done;
                trails.insert(original, std::mem::take(&mut draft.trail));
            } else {
                draft.call = None;
            }
            self.drafts.insert(site, draft);
            if !has_moved {
                return;
            }
        }
    }

    /// Hands each folded resource to its host, which has had its own rules by now.
    fn fold_into_hosts(&mut self) {
        let mut by_target: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (site, draft) in &mut self.drafts {
            let Some(folding) = draft.folding.take() else { continue };
            let host = folding.host.id.site;
            match self.faults.get(&host).cloned() {
                // The resource has to stay if its host is not written.
                Some(why) => drop(self.faults.insert(*site, why)),
                None => {
                    let target = (host, super::nested::name(&folding.block).to_owned());
                    by_target.entry(target).or_default().push((draft.address(), *folding))
                }
            }
        }
        let module = self.module;
        for ((host, _), foldings) in by_target {
            let Ok(document) = module.files[host.file].document() else { continue };
            super::operations::receive(self.draft(host, &document.body.items[host.item]), foldings);
        }
    }

    /// Makes the context's block and its overrides together mean what they did.
    fn reconcile_overrides(&mut self, context: BlockContext<'_, 'a>) {
        let (base, module) = (context.original, self.module);
        let alias = |block: &DeclaredBlock<'a>| block.block.body.value("alias").and_then(Expr::as_string);
        let same =
            context.resolver.declarations(self.id).all(base.block.ident(), base.type_name(), base.block.label(1));
        let sites = Vec::from_iter(same.iter().filter(|block| alias(block) == alias(&base)).map(|block| block.id.site));
        let item =
            |site: &Site| module.files[site.file].document().ok().map(|document| &document.body.items[site.item]);
        let [first, .., last] = sites[..] else { return };
        if first != base.id.site {
            return;
        }

        let context = BlockContext { names: &ModuleNames::default(), ..context };
        let upgrade = |whole: Item| block::upgrade(context, &whole, &Ignores::of(context.file, first.item));
        let wanted = overrides::merged(sites.iter().filter_map(item)).and_then(upgrade);
        let rewritten = |site| self.drafts.get(site).map(|draft| &draft.item).or(item(site));
        let actual = overrides::merged(sites.iter().filter_map(rewritten));
        let notes = sites.iter().filter_map(|site| self.drafts.get(site)).flat_map(|draft| &draft.notes);
        let reported = notes.filter(|note| note.finding.kind != Kind::Rewritten).map(|note| note.finding.rule.clone());
        if let (Some(wanted), Some(actual), Some(item)) = (wanted, actual, item(&last)) {
            let reported = Vec::from_iter(reported);
            let is_editable = module.files[last.file].editable && !self.faults.contains_key(&last);
            overrides::reconcile(wanted, &actual, &reported, self.draft(last, item), is_editable);
        }
    }

    /// For a module that is only read: each block whose references would have to be rewritten.
    pub fn stale_references(&self, resolver: &Resolver<'a>, trails: &Trails<'a>) -> Vec<(Kind, String)> {
        let mut reader = ReferenceRewriter::new(resolver, trails, self.id);
        let code =
            blocks(self.id, self.module).filter(|(site, ..)| site.file < self.module.files.len() && !trails.is_empty());
        let stale = |(_, _, item, original): (_, _, _, DeclaredBlock<'a>)| {
            reader.block(item, Some(original));
            let needed =
                |note: Note| if note.finding.kind == Kind::Rewritten { Kind::Manual } else { note.finding.kind };
            let kind = reader.notes.drain(..).map(needed).max()?;
            Some((kind, format!("`{}` reads an attribute that changes", BlockAddress::of(&original))))
        };
        code.filter_map(stale).collect()
    }

    pub fn rewrite_references(&mut self, resolver: &Resolver<'a>, trails: &Trails<'a>) {
        let mut reader = ReferenceRewriter::new(resolver, trails, self.id);
        // What was cut short in another module has been reported there.
        let is_cut_short = || resolver.is_cut_short.take() | resolver.deployed().is_cut_short.take();
        is_cut_short();
        for (site, file, item, original) in blocks(self.id, self.module) {
            let current = self.drafts.get(&site).map_or(item, |draft| &draft.item);
            let edits = match site.file < self.module.files.len() {
                _ if self.drafts.get(&site).is_some_and(|draft| draft.remains.is_some()) => Default::default(),
                true => reader.block(current, Some(original)),
                false => reader.test_block(current, file),
            };
            if is_cut_short() {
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
                    *id = reader.loose(id, draft.item.as_block().unwrap_or(&original));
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
        let mut wanted: HashMap<&BlockAddress, Vec<_>> = HashMap::default();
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
        for (site, _, item, _) in blocks(self.id, self.module)
            .filter(|(_, file, _, block)| matches!(block.ident(), "resource" | "module") && !file.is_override)
        {
            let write = |draft: &mut Draft| {
                for (path, value, reason) in wanted.get(&draft.address()).into_iter().flatten() {
                    learned::write(draft, path, value, reason);
                }
            };
            let draft = self.draft(site, item);
            write(draft);
            draft.added.iter_mut().for_each(write);
        }
    }

    /// `obstacles` is `None` where no provider changes.
    pub fn check_calls(&mut self, resolver: &Resolver<'a>, request: &Request, obstacles: Option<&calls::Obstacles>) {
        let module = self.module;
        for call in &module.calls {
            let Some(block) = resolver.declarations(self.id).block("module", &call.name, "") else { continue };
            let site = block.id.site;
            let Ok(document) = module.files[site.file].document() else { continue };
            let item = &document.body.items[site.item];
            // The download of a call that moves is that of its old release.
            let has_moved = self.drafts.get(&site).is_some_and(|draft| draft.call.is_some());
            let judged = request.judged_calls.get(&(self.id, call.name.clone()));
            for note in calls::notes(resolver.project, call, item.id, judged, obstacles.filter(|_| !has_moved)) {
                self.draft(site, item).notes.push(note);
            }
        }
    }
}

/// What a rule would have done to a provider block becomes advice at the root's first block.
fn for_implied_provider(note: Note, local_name: &str, first: &Item) -> Note {
    let message = format!(
        "There is no `provider \"{local_name}\"` block to edit here, so see to this where the provider is configured. {}",
        note.finding.message
    );
    Note {
        finding: Finding { kind: Kind::Review, pinned: false, message, ..note.finding },
        at: first.id,
        is_doubt: false,
        ..note
    }
}
