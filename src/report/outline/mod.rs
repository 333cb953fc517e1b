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
