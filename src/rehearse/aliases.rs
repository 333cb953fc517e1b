//! Lets a reusable module be validated without a caller.

use std::path::Path;

use crate::hcl::{Block, Document, Expr};
use crate::project::Overlay;

/// Adds an empty provider block for each of the module's `configuration_aliases` that has none.
pub fn with_aliases_configured(dir: &Path, code: &Overlay) -> Overlay {
    let files = code.module_files(dir).unwrap_or_default();
    let documents: Vec<_> = files.iter().filter_map(|(_, bytes)| Document::parse(bytes).ok()).collect();
    let blocks = |name| documents.iter().flat_map(move |document| document.body.blocks(name));
    let required = blocks("terraform").flat_map(|block| block.body.blocks("required_providers"));
    let lists =
        required.flat_map(|block| &block.body.items).filter_map(|item| item.value()?.entry("configuration_aliases"));
    let mut text = String::new();
    for (provider, alias) in lists.flat_map(|list| list.children()).filter_map(|alias| alias.text().split_once('.')) {
        let configures = |block: &Block| {
            block.label(0) == provider && block.body.value("alias").and_then(Expr::as_string).as_deref() == Some(alias)
        };
        if !blocks("provider").any(configures) {
            text += &format!("provider \"{provider}\" {{\n  alias = \"{alias}\"\n}}\n");
        }
    }
    let mut code = code.clone();
    code.0.extend((!text.is_empty()).then(|| (dir.join("tfhop-aliases.tf"), Some(text.into_bytes().into()))));
    code
}
