//! One model of a run's results, and one file per way to show it. Computes no results.

mod model;

pub use model::*;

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

pub fn render(report: &Report, _format: Format) -> crate::error::Result<String> {
    Ok(serde_json::to_string_pretty(report)? + "\n")
}
