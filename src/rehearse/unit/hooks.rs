//! Keeps hooks in the copy. Terragrunt is started in the user's directory, where version managers and wrappers look, and
//! a hook's relative `working_dir` would start from there.

use std::fs;
use std::path::Path;

use crate::hcl::{Document, quote};
use crate::rehearse::sandbox::Sandbox;
use crate::terraform::Error;

const SETTING: &str = "working_dir";

/// Has every `working_dir` in the copy of `base` lead into that copy. `unit` is where the user runs Terragrunt.
pub fn confine(sandbox: &Sandbox, base: &Path, unit: &Path) -> Result<(), Error> {
    let (copied_base, copied_unit) = (sandbox.path_of(base), sandbox.path_of(unit));
    let entries = ignore::WalkBuilder::new(&copied_base).standard_filters(false).build().flatten();
    for path in entries.map(ignore::DirEntry::into_path).filter(|path| path.extension().is_some_and(|e| e == "hcl")) {
        let bytes = fs::read(&path).unwrap_or_default();
        if let Some(bytes) = confined(&bytes, [base, &copied_base, &copied_unit]) {
            // It may be a link to the user's file.
            fs::remove_file(&path).and_then(|()| fs::write(&path, bytes)).map_err(Error::at(&path))?;
        }
    }
    Ok(())
}

/// `None` if the file has no hook with a `working_dir`. Only Terragrunt knows the value, so it also has to move it.
fn confined(bytes: &[u8], dirs: [&Path; 3]) -> Option<Vec<u8>> {
    let document = String::from_utf8_lossy(bytes).contains(SETTING).then(|| Document::parse(bytes).ok())??;
    let [base, copied_base, copied_unit] =
        dirs.map(|dir| quote(&format!("{}/", dir.to_string_lossy().replace('\\', "/").trim_end_matches('/'))));
    let moved = format!(
        r#"dir == null || dir == "" ? dir : !can(regex("^([A-Za-z]:)?[/\\\\]", dir)) ? join("", [{copied_unit}, dir]) : "#
    ) + &format!(
        r#"startswith("${{dir}}/", {base}) && !startswith("${{dir}}/", {copied_base}) ? join("", [{copied_base}, trimprefix("${{dir}}/", {base})]) : dir"#
    );
    let items = document.body.blocks("terraform").flat_map(|block| &block.body.items);
    let values = items.filter_map(|item| item.as_block()?.body.value(SETTING));
    let ranges =
        Vec::from_iter(values.filter_map(|value| Some((document.range_of(value.text())?, value.standalone()))));
    let mut text = document.source().to_owned();
    for (range, value) in ranges.iter().rev() {
        text.replace_range(range.clone(), &format!("[for dir in [{value}] : {moved}][0]"));
    }
    (!ranges.is_empty()).then(|| document.encode(text))
}
