//! The old configuration, from a commit.

use std::io::{BufRead, Read, Seek, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use crate::base::error::{Error, Result};
use crate::project::{Overlay, is_configuration};

/// The repository around `dir` as it was at `reference`. Ignored files, such as local variable files, stay as they are.
pub fn code_at(dir: &Path, reference: &str) -> Result<Overlay> {
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).to_owned();
    let top = git(dir, &["rev-parse", "--show-toplevel"], "").map_err(|error| error.context("--base needs git"))?;
    let top = dunce::canonicalize(text(top))?;
    let wanted = format!("{reference}^{{commit}}");
    let commit = git(&top, &["rev-parse", "--verify", "--quiet", "--end-of-options", &wanted], "").map_err(|_| {
        Error::new(format!("git does not know the commit `{reference}`"))
            .hint("A CI checkout is often shallow: fetch the base branch first, as in `git fetch origin main`.")
    })?;

    let changed = text(git(&top, &["diff", "--raw", "-z", "--no-renames", "--no-abbrev", &text(commit), "--"], "")?);
    let (mut code, mut blobs) = (Overlay::default(), Vec::new());
    let mut fields = changed.split('\0');
    while let Some((status, name)) = fields.next().zip(fields.next()) {
        match status.split(' ').collect::<Vec<_>>()[..] {
            [":100644" | ":100755", _, blob, ..] => blobs.push((top.join(name), blob)),
            [":000000", ..] => _ = code.0.insert(top.join(name), None),
            // Links and submodules stay as they are today.
            _ => {}
        }
    }
    let untracked = text(git(&top, &["ls-files", "-z", "--others", "--exclude-standard"], "")?);
    let untracked = untracked.split('\0').map(|name| top.join(name));
    let is_downloaded = |path: &Path| path.iter().any(|part| part == ".terraform");
    code.0.extend(untracked.filter(|path| is_configuration(path) && !is_downloaded(path)).map(|path| (path, None)));

    let request: String = blobs.iter().map(|(_, blob)| format!("{blob}\n")).collect();
    let answer = git(&top, &["cat-file", "--batch=%(objectsize)"], &request)?;
    let mut answer = answer.as_slice();
    for (path, _) in blobs {
        let mut size = String::new();
        answer.read_line(&mut size)?;
        let size = size.trim().parse().map_err(|_| Error::io("get from git", &path, "its old content is missing"))?;
        let mut content = vec![0; size];
        answer.read_exact(&mut content)?;
        answer.read_line(&mut String::new())?;
        code.0.insert(path, Some(content.into()));
    }
    Ok(code)
}

fn git(dir: &Path, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
    let mut stdin = tempfile::tempfile()?;
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    let mut command = Command::new("git");
    command.args(arguments).current_dir(dir).env("GIT_OPTIONAL_LOCKS", "0").stdin(Stdio::from(stdin));
    let output = command.output().map_err(|error| Error::from(error).context("cannot run git"))?;
    if !output.status.success() {
        return Err(Error::new(String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(output.stdout)
}
