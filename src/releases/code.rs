//! What a module's own code says of the providers that it works on.

use std::collections::BTreeMap;
use std::sync::Arc;

use semver::Version;

use crate::model::provider_address::short;
use crate::model::{Constraint, Finding, Kind};
use crate::project::record::Start;
use crate::project::{Module, Project};
use crate::rewrite::{self, Request};
use crate::rules::{Dependency, Hop, Pack, Selection};

/// Stands among the providers for Terraform itself, whose constraint is `required_version`.
pub const TERRAFORM: &str = "terraform";

/// By provider address, as packs spell it.
pub type Constraints = BTreeMap<String, Constraint>;

pub fn constraints<'m>(modules: impl IntoIterator<Item = &'m Module>) -> Constraints {
    let mut found = Constraints::new();
    let mut add = |address: &str, texts: Vec<String>| {
        let known = found.entry(address.to_owned()).or_default();
        *known = texts.iter().filter_map(|text| Constraint::parse(text).ok()).fold(known.clone(), Constraint::and);
    };
    for module in modules {
        for required in &module.providers {
            let host = required.host.as_ref().map_or(String::new(), |host| format!("{host}/"));
            let texts = required.constraints.iter().map(|declared| declared.text.clone());
            add(short(&format!("{host}{}", required.source)), texts.collect());
        }
        let blocks = module.files.iter().flat_map(|file| file.blocks()).map(|(.., block)| block);
        let settings = blocks.filter(|block| block.ident() == "terraform");
        add(TERRAFORM, settings.filter_map(|block| block.body.value("required_version")?.as_string()).collect());
    }
    found
}

/// The provider as far as it decides whether code is valid on `major`. A rule may also change code that would still
/// work, so where a pack lists its schema's changes, only those count.
pub fn breaking_part(provider: &Dependency, major: u64) -> Option<Arc<Dependency>> {
    let pack = provider.packs.iter().find(|pack| pack.major == major)?;
    let rules = if pack.changes.is_empty() { pack.rules.clone() } else { Vec::new() };
    let changes = pack.changes.iter().filter(|change| !change.kind.is_behaviour()).cloned().collect();
    let packs = vec![Pack { rules, changes, ..pack.clone() }];
    Some(Arc::new(Dependency { packs, ..provider.clone() }))
}

/// The first use in a package of something that the [`breaking_part`] of a provider takes away.
pub fn breakage(package: &Project, provider: &Arc<Dependency>) -> Option<String> {
    let pack = provider.packs.first()?;
    let start = Start::new(Version::new(pack.major.checked_sub(1)?, 0, 0), None);
    let modules = (0..package.modules.len()).map(|id| (id, start.clone())).collect();
    let to = pack.to.clone().unwrap_or(Version::new(pack.major, 0, 0));
    let request = Request {
        hops: vec![Hop { provider: provider.clone(), to, exact: false, modules }],
        selection: Selection { required_only: true, adopt_defaults: true, ..Selection::default() },
        ..Request::default()
    };
    let is_error = |finding: &Finding| match finding.rule.as_str() {
        rewrite::CONSTRAINT_RULE | rewrite::MODULE_RULE | rewrite::SYNTAX => false,
        _ => finding.kind != Kind::Review,
    };
    let first = rewrite::run(package, &request).findings.into_iter().find(is_error)?;
    let path = first.path.map(|path| format!("`{path}` of ")).unwrap_or_default();
    Some(format!("{path}`{}` in its {}", first.address, first.file))
}
