//! Reads the interface of a release from its files, in every syntax that the binary takes.

use std::path::Path;
use std::{fs, io};

use crate::base::{file, paths};
use crate::project::{is_configuration, parse};
use crate::schema::interface::{Bodies, Interface, submodule_of};

/// OpenTofu reads a `.tofu` file in place of the `.tf` file of the same name. Terraform does not read it.
pub fn read(package: &Path, is_tofu: bool) -> io::Result<Interface> {
    let (mut documents, mut unread, mut waiting) = (Vec::new(), Vec::new(), vec![package.to_owned()]);
    while let Some(dir) = waiting.pop() {
        let in_dir = paths::relative(package, &dir.join("main.tf"));
        let Some(submodule) = submodule_of(&in_dir) else { continue };
        let mut entries = fs::read_dir(&dir)?.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by_key(fs::DirEntry::file_name);
        for entry in entries {
            let (path, name) = (entry.path(), entry.file_name().to_string_lossy().into_owned());
            let (native, json) = name.strip_suffix(".json").map_or((&*name, ""), |native| (native, ".json"));
            let is_read = match native.strip_suffix(".tf") {
                Some(stem) => !(is_tofu && dir.join(format!("{stem}.tofu{json}")).is_file()),
                None => is_tofu,
            };
            if entry.file_type()?.is_dir() {
                waiting.push(path);
            } else if is_configuration(&path) && is_read {
                match file::read(&path).ok().and_then(|bytes| parse(&path, &bytes).ok()) {
                    Some(document) => documents.push((submodule.to_owned(), document)),
                    None => unread.push((submodule.to_owned(), paths::relative(package, &path))),
                }
            }
        }
    }
    let mut bodies = Bodies::from_iter(unread.iter().map(|(submodule, _)| (submodule.clone(), Vec::new())));
    documents.iter().for_each(|(dir, document)| bodies.entry(dir.clone()).or_default().push(&document.body));
    Ok(Interface::of(&bodies, unread))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::schema::Subject;

    #[test]
    fn reads_the_files_that_the_binary_reads_and_names_those_that_do_not_parse() {
        let dir = tempfile::tempdir().unwrap();
        for (name, text) in [
            ("main.tf", "variable \"a\" {}\nmodule \"m\" { source = \"./inner\" }\n"),
            ("main.tofu", "variable \"b\" {}\n"),
            ("more.tf.json", r#"{"variable": {"c": {"default": 1}}}"#),
            ("inner/broken.tf", "variable {{"),
            ("examples/broken.tf", "variable {{"),
        ] {
            fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
            fs::write(dir.path().join(name), text).unwrap();
        }
        for (is_tofu, inputs, unread) in [(false, ["a", "c"], &["inner/broken.tf"][..]), (true, ["b", "c"], &[])] {
            let read = read(dir.path(), is_tofu).unwrap();
            let fields = &read.schema.get(Subject::Module, ".").unwrap().fields;
            assert_eq!(Vec::from_iter(fields.iter().filter(|(_, it)| it.settable()).map(|(name, _)| name)), inputs);
            assert_eq!(read.unread_below("."), unread);
        }
    }
}
