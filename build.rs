//! Embeds the packs under `rules/`, with the fixtures that `rules show` and `rules test` use, so that
//! a new pack needs no registration.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).expect("cargo sets this for build scripts"));
    println!("cargo::rerun-if-changed=rules");
    let mut files = Vec::new();
    collect(&variable("CARGO_MANIFEST_DIR").join("rules"), "", &mut files)?;
    files.sort();
    let mut code = String::from("&[\n");
    for name in files {
        let path = format!("/rules/{name}");
        let _ = writeln!(code, "({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), {path:?}))),");
    }
    fs::write(variable("OUT_DIR").join("embedded_rules.rs"), code + "]")
}

fn collect(dir: &Path, prefix: &str, files: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(dir)? {
        let path = entry?.path();
        let Some(name) = path.file_name().and_then(|name| name.to_str()) else { continue };
        if name.starts_with('.') || name.ends_with(".md") {
            continue;
        }
        if path.is_dir() {
            collect(&path, &format!("{prefix}{name}/"), files)?;
        } else {
            files.push(format!("{prefix}{name}"));
        }
    }
    Ok(())
}
