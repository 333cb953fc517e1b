//! A Terraform that is newer than the one that wrote the state.

use semver::Version;

use super::context::CheckContext;
use crate::model::provider_address::short;
use crate::model::{Finding, Kind};

pub fn check(context: &CheckContext) -> Vec<Finding> {
    let (target, binary) = (context.target, &context.target.terraform);
    // Only a state file says which version wrote it: `state pull` reports the running one.
    let is_local = target.backend.as_ref().is_some_and(|backend| backend.local_file(&target.workspace).is_some());
    let Some(state) = target.state().filter(|_| is_local) else { return Vec::new() };
    let Ok(wrote) = Version::parse(&state.terraform_version) else { return Vec::new() };
    // The version numbers of Terraform and OpenTofu cannot be compared.
    let mut sources = state.resources.iter().filter_map(|resource| resource.provider_source());
    let is_other_flavor = sources.any(|source| short(&source) != source && !source.starts_with(binary.registry()));
    if is_other_flavor || (binary.version.major, binary.version.minor) <= (wrote.major, wrote.minor) {
        return Vec::new();
    }
    let otherwise = match wrote < Version::new(0, 13, 0) {
        true => ". Newer versions cannot read its provider addresses: run `terraform apply` with 0.13 first".to_owned(),
        false => format!(", or move everyone first, with {}", context.command("apply -refresh-only")),
    };
    let message = format!(
        "This is {binary}, and {} was written by {wrote}. The next apply restamps it, which older versions may refuse, \
         and the steps would be written for the newer one. Use that version with `--terraform PATH`{otherwise}.",
        context.state_name(),
    );
    vec![context.finding("newer-binary", Kind::Manual, context.at_setting(&["required_version"]), message)]
}
