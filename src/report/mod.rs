//! One model of a run's results, and one file for each way to show it. Computes no results.
//!
//! [`Report`] is the model. A format for people lays out what `outline` gives it, so that all of them say the same
//! things in the same order. A format for programs reads the model itself.
//!
//! To add a format, write a file with a `render` function beside `markdown.rs`, and add it to [`Format`],
//! [`Format::of_file`], [`Format::EXTENSIONS`] and [`render`] below.

mod html;
mod markdown;
mod model;
mod outline;
mod sarif;
mod text;

pub use model::{
    Action, ChangedFile, FORMAT_VERSION, FileAction, ModuleUpgrade, Release, Report, Root, TerragruntUnit, Unplanned,
    Upgrade,
};

use crate::base::error::Result;

/// The values of `--format`.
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

impl Format {
    /// The usual extension of each format, for help and messages.
    pub const EXTENSIONS: &str = ".md, .html, .sarif, .json or .txt";

    /// The format that a file's extension stands for.
    pub fn of_file(name: &str) -> Option<Self> {
        let name = name.to_lowercase();
        match name.rsplit_once('.')?.1 {
            "txt" => Some(Self::Text),
            "json" if name.ends_with(".sarif.json") => Some(Self::Sarif),
            "json" => Some(Self::Json),
            "md" | "markdown" => Some(Self::Markdown),
            "sarif" => Some(Self::Sarif),
            "html" | "htm" => Some(Self::Html),
            _ => None,
        }
    }
}

/// The report in one format. Text always has colour codes, which the caller strips if it does not want them.
pub fn render(report: &Report, format: Format) -> Result<String> {
    Ok(match format {
        Format::Text => text::render(report),
        Format::Json => serde_json::to_string_pretty(report)? + "\n",
        Format::Markdown => markdown::render(report),
        Format::Sarif => serde_json::to_string_pretty(&sarif::render(report))? + "\n",
        Format::Html => html::render(report)?,
    })
}

/// The most important part of [`Format::Text`], for a terminal.
pub fn render_summary(report: &Report) -> String {
    text::render_summary(report)
}

/// The JSON Schema of [`Format::Json`].
pub fn schema() -> Result<String> {
    Ok(serde_json::to_string_pretty(&schemars::schema_for!(Report))? + "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extension_chooses_the_format() {
        for (name, format) in [
            ("out/a.MD", Some(Format::Markdown)),
            ("a.json", Some(Format::Json)),
            ("a.sarif.json", Some(Format::Sarif)),
            ("a.pdf", None),
            ("json", None),
        ] {
            assert_eq!(Format::of_file(name), format, "{name}");
        }
    }
}
