//! The rule file format, its loading, and which rules apply. Nothing here edits Terraform code.

mod answer;
mod catalog;
pub mod changes;
pub mod derived;
pub mod files;
mod library;
pub mod load;
mod order;
mod pack;
mod problem;
mod regroup;
pub mod releases;
mod rule;
mod selection;
#[cfg(test)]
mod tests;

pub use answer::Answer;
pub use catalog::{Catalog, WatchedChange};
pub use library::{Library, PackSource, Summary};
pub use order::in_order;
pub use pack::{Broken, Dependency, Fill, Pack, Reason, all_rules, is_module};
pub use problem::{LoadError, Origin, Problem, closest, suggest};
pub use regroup::{Dissolve, Each, Fold, Part};
pub use releases::{Releases, Requirements};
pub use rule::{
    Both, Collection, Conversion, Convert, Extract, Moved, Operation, Relink, Remove, Reshape, Retype, Rule, Set,
    SetValue, Shape,
};
pub use selection::{Hop, ModuleHop, MovedCall, Selection, Urgency, is_repeatable, urgency};
