//! The `retype` operation: gives a block another type, and asks for the state step that goes with it.

use super::RuleRun;
use crate::analysis::Decision;
use crate::eval::instantiate;
use crate::hcl::{Expr, substitute};
use crate::model::{BlockAddress, Handover, Kind, WantedAction, WantedStep};
use crate::rewrite::context::BlockContext;
use crate::rewrite::draft::{Draft, Step};
use crate::rewrite::note::Note;
use crate::rules::{Retype, Urgency};
use crate::schema::Subject;

pub fn apply<'a>(run: &mut RuleRun<'_, '_, 'a>, retype: &'a Retype) {
    let (rule, context, id) = (run.rule, run.context, run.draft.item.id);
    let old_address = run.draft.address();
    let (ident, name) = (run.draft.block().ident().to_owned(), run.draft.block().label(1).to_owned());

    // An override follows the block that it overrides, which has the arguments to decide by.
    let declared = context.resolver.declarations(context.module);
    let base = declared
        .block(&ident, context.original.label(0), context.original.label(1))
        .filter(|_| context.file.is_override);
    let decision = match base {
        Some(base) if !context.names.has_moved(base.id, &retype.to) => return,
        Some(_) => Decision::Certain(true),
        None => run.scope(&[]).about(None).guard().decision,
    };
    match decision {
        Decision::Certain(true) => {}
        Decision::Assumed(true) => run.assumed(id, &[], true),
        Decision::Assumed(false) => return run.assumed(id, &[], false),
        Decision::Open => return run.undecided(id, &[]),
        Decision::Certain(false) => return,
    }
    if run.refuses_structure(id, &[], &format!("This type is replaced by `{}`", retype.to)) {
        return;
    }

    run.draft.settle_doubts();
    let new_name = context.names.moved(base.unwrap_or(context.original).id, &retype.to, || {
        context.free_name(&ident, &retype.to, &name, "migrated")
    });
    run.draft.block_mut().set_header(&ident, &[&retype.to, &new_name]);
    run.nested(&retype.then);
    let new_address = run.draft.address();
    run.draft.trail.address = Some((rule, new_address.clone()));
    run.draft.edited(rule, id, &[], &format!("`{old_address}` is now `{new_address}`."));
    if rule.subject != Subject::Resource || base.is_some() {
        return;
    }

    let is_too_early = retype.moved_since.as_ref().is_some_and(|since| context.target() < since);
    let handover = if is_too_early { Handover::Import } else { retype.state };
    let is_stateless = context.request.stateless_roots.contains(&context.module) && handover != Handover::Moved;
    let mut scope = run.scope(&[]).about(None);
    let config_id = retype.config_id.as_ref().filter(|_| is_stateless).map(|template| scope.evaluate(template));
    let config_id = config_id.filter(|id| id.as_error().is_none() && !id.is_null());
    let data_sources = if config_id.is_some() { scope.data_sources } else { Vec::new() };
    run.adopt(data_sources);
    let lacks_id = config_id.is_none() && (is_stateless || (handover != Handover::Moved && may_be_root(context)));
    if lacks_id && run.urgency == Urgency::Deprecation {
        let why = format!(
            "Its successor `{}` needs an import, whose id is only in the state. Run the upgrade again where the state can be read{}.",
            retype.to,
            if is_stateless { "" } else { " or, if this is a module for others to call, once it has a variables.tf" }
        );
        return run.draft.notes.push(Note::of(rule, Kind::Manual, id, &[], why));
    }
    let action = WantedAction::Retype {
        handover,
        old_type_gone: rule.removed.as_ref().is_some_and(|removed| removed <= context.target()),
        preparable: rule.since <= context.start.from,
    };
    let import_id = over_state(context, run.draft, &retype.import_id);
    let step = Step { wanted: wanted(context, &rule.id, new_address, action, &import_id), config_id };
    run.draft.step = Some(Box::new(match run.draft.step.take() {
        Some(earlier) => chain(*earlier, step, &import_id),
        None => step,
    }));
}

/// Whether a directory may be a root although nothing marks it as one. Steps recorded for its callers would then never
/// be taken, and its objects would be forgotten and created again.
fn may_be_root(context: BlockContext) -> bool {
    let module = &context.resolver.project.modules[context.module];
    !module.is_root && module.callers.is_empty() && module.is_self_contained()
}

pub fn wanted(
    context: BlockContext,
    rule: &str,
    to: BlockAddress,
    action: WantedAction,
    import_id: &Expr,
) -> WantedStep {
    WantedStep {
        rule: rule.to_owned(),
        from: BlockAddress::of(&context.original),
        to,
        action,
        import_id: import_id.to_string(),
        from_config: None,
        file: String::new(),
        line: 0,
    }
}

/// Folds a rule's expression until only attributes of the state are left. `new.x` is the new block's literal, or else
/// the old attribute `x`.
pub fn over_state(context: BlockContext, draft: &Draft, template: &Expr) -> Expr {
    instantiate(template, &mut |node: &Expr| {
        let version = || semver::Version::parse(&node.children().next()?.as_string()?).ok();
        match (node.function_name(), node.dotted().as_deref()) {
            (Some("source"), _) => Some(Expr::bool(context.start.from >= version()?)),
            (Some("target"), _) => Some(Expr::bool(*context.target() >= version()?)),
            (_, Some(["new", name])) => Some(match draft.body(&[]).value(name) {
                Some(value) if value.is_literal() => value.clone(),
                Some(_) => Expr::name(name),
                None => Expr::null(),
            }),
            _ => None,
        }
    })
}

/// Two steps for one block become one, since the state never sees the type in between.
fn chain(earlier: Step, mut later: Step, later_id: &Expr) -> Step {
    let earlier_id = Expr::parse(&earlier.wanted.import_id).ok();
    let through = substitute(later_id, &mut |node| earlier_id.clone().filter(|_| node.as_name() == Some("id")));
    later.wanted.import_id = through.as_ref().unwrap_or(later_id).to_string();
    later.config_id = later.config_id.or(earlier.config_id);
    later.wanted.action = match (earlier.wanted.action, later.wanted.action) {
        (
            WantedAction::Retype { handover, old_type_gone, .. },
            WantedAction::Retype { handover: next, preparable, .. },
        ) => {
            let handover =
                if handover == Handover::Type && next == Handover::Type { handover } else { Handover::Import };
            WantedAction::Retype { handover, old_type_gone, preparable }
        }
        (extract, _) => extract,
    };
    later
}
