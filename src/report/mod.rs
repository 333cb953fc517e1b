//! One model of a run's results, and one file per way to show it. Computes no results.

mod html;
mod markdown;
mod model;
mod outline;
mod sarif;
mod text;

pub use model::*;

use crate::base::error::Result;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
    Sarif,
    Html,
}

/// Text comes with colours.
pub fn render(report: &Report, format: Format) -> Result<String> {
    Ok(match format {
        Format::Text => text::render(report),
        Format::Json => serde_json::to_string_pretty(report)? + "\n",
        Format::Markdown => markdown::render(report),
        Format::Sarif => serde_json::to_string_pretty(&sarif::render(report))? + "\n",
        Format::Html => html::render(report)?,
    })
}

/// The JSON Schema of [`Format::Json`].
pub fn schema() -> Result<String> {
    Ok(serde_json::to_string_pretty(&schemars::schema_for!(Report))? + "\n")
}
