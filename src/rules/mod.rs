//! The rule file format, its loading, and which rules apply. Nothing here edits Terraform code.

mod answer;
mod catalog;
pub mod changes;
pub mod files;
mod library;
pub mod load;
mod order;
mod pack;
mod problem;
mod rule;
mod selection;
#[cfg(test)]
mod tests;

pub use answer::Answer;
pub use catalog::{Catalog, WatchedChange};
pub use library::{Library, PackSource, Summary};
pub use order::in_order;
pub use pack::{Fill, Pack, Provider, Reason, all_rules};
pub use problem::{LoadError, Origin, Problem, closest, suggest};
pub use rule::{
    Both, Collection, Conversion, Convert, Extract, Operation, Relink, Remove, Reshape, Retype, Rule, Set, SetValue,
    Shape,
};
pub use selection::{Hop, Selection, Urgency, is_repeatable, urgency};
