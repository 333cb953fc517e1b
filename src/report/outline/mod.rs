//! What a report says to a person and in which order, whatever the format. The most important comes first:
//! [`headline`], [`summary`], [`decisions`], the report's actions, [`notes`], and the [`sections`].

mod group;
mod heading;
mod sections;
mod spans;

pub use heading::{headline, notes, summary, tone};
pub use sections::{Category, Row, Section, Subject, decisions, sections};
pub use spans::{Cell, Span, guide, json_name, name_list, prose, unmarked};

/// The title of the [`decisions`].
pub const DECIDE: &str = "Decide first";
/// The title of the draft in a report's `release`.
pub const NOTE_FOR_CALLERS: &str = "Upgrade note for callers";
/// What a short report says in place of the actions that do not apply yet.
pub const LATER: &str = "The report of a verification that passes has the steps to roll this out.";
