//! Runs git, which is only ever asked to read.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufRead, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::base::error::{Error, Result};
use crate::project::Overlay;

/// How the files that git does not ignore differ from a commit.
pub struct Changes {
    pub commit: String,
    /// The tracked files that differ, as the commit has them.
    pub files: Overlay,
    /// The links and submodules that differ, which an overlay cannot put back.
    pub lost: BTreeSet<PathBuf>,
    pub tracked: BTreeSet<PathBuf>,
    pub untracked: BTreeSet<PathBuf>,
}

/// The changes in the repository around `dir` since `reference`.
pub fn since(dir: &Path, reference: &str) -> Result<Changes> {
    let text = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes).trim_end_matches(['\r', '\n']).to_owned();
    let root = git(dir, &["rev-parse", "--show-toplevel"]).map_err(|error| error.context("--base needs git"))?;
    let root = dunce::canonicalize(text(root))?;
    let wanted = format!("{reference}^{{commit}}");
    let commit = git(&root, &["rev-parse", "--verify", "--quiet", "--end-of-options", &wanted]).map_err(|_| {
        Error::new(format!("git does not know the commit `{reference}`"))
            .hint("A CI checkout is often shallow: fetch the base branch first, as in `git fetch origin main`.")
    })?;
    let commit = text(commit);

    let changed = text(git(&root, &["diff", "--raw", "-z", "--no-renames", "--no-abbrev", &commit, "--"])?);
    let (mut files, mut lost, mut blobs) = (Overlay::default(), BTreeSet::new(), Vec::new());
    let mut fields = changed.split('\0');
    while let Some((status, name)) = fields.next().zip(fields.next()) {
        match status.split(' ').collect::<Vec<_>>()[..] {
            [":100644" | ":100755", _, blob, ..] => blobs.push((root.join(name), blob)),
            [":000000", ..] => _ = files.0.insert(root.join(name), None),
            _ => _ = lost.insert(root.join(name)),
        }
    }
    let list = |options: &[&str]| -> Result<BTreeSet<PathBuf>> {
        let names = text(git(&root, &[&["ls-files", "-z"], options].concat())?);
        // A name that ends in a slash is a repository of its own.
        Ok(names.split_terminator('\0').filter(|name| !name.ends_with('/')).map(|name| root.join(name)).collect())
    };
    let (tracked, untracked) = (list(&[])?, list(&["--others", "--exclude-standard"])?);

    files.0.extend(contents(&root, blobs)?.into_iter().map(|(path, content)| (path, Some(content.into()))));
    Ok(Changes { commit, files, lost, tracked, untracked })
}

pub fn tags(repository: &Path) -> Result<Vec<String>> {
    Ok(String::from_utf8_lossy(&git(repository, &["tag", "--list"])?).lines().map(str::to_owned).collect())
}

/// The plain files of a commit that `is_wanted` accepts, by their paths with `/`.
pub fn files_at(repository: &Path, commit: &str, is_wanted: fn(&str) -> bool) -> Result<BTreeMap<String, Vec<u8>>> {
    let listed = git(repository, &["ls-tree", "-r", "-z", "--end-of-options", commit])?;
    let listed = String::from_utf8_lossy(&listed);
    let entries = listed.split('\0').filter_map(|entry| entry.split_once('\t')).filter(|(_, path)| is_wanted(path));
    let blobs =
        entries.filter_map(|(about, path)| Some((path.to_owned(), about.strip_prefix("100")?.rsplit(' ').next()?)));
    Ok(contents(repository, blobs.collect())?.into_iter().collect())
}

/// Takes each path with the id of its blob.
fn contents<P: AsRef<Path>>(repository: &Path, blobs: Vec<(P, &str)>) -> Result<Vec<(P, Vec<u8>)>> {
    let mut request = tempfile::tempfile()?;
    request.write_all(String::from_iter(blobs.iter().map(|(_, blob)| format!("{blob}\n"))).as_bytes())?;
    request.rewind()?;
    let output = git_with_input(repository, &["cat-file", "--batch=%(objectsize)"], request.into())?;
    let (mut output, mut found) = (output.as_slice(), Vec::new());
    for (path, _) in blobs {
        let mut size = String::new();
        output.read_line(&mut size)?;
        let missing = |_| Error::io("get from git", path.as_ref(), "its old content is missing");
        let mut content = vec![0; size.trim().parse().map_err(missing)?];
        output.read_exact(&mut content)?;
        output.read_line(&mut String::new())?;
        found.push((path, content));
    }
    Ok(found)
}

/// What git prints, trimmed. `None` if it fails, or if `repository` is not the top directory of a repository.
pub fn query(repository: &Path, arguments: &[&str]) -> Option<String> {
    let output = repository.join(".git").exists().then(|| git(repository, arguments).ok())??;
    Some(String::from_utf8_lossy(&output).trim().to_owned())
}

fn git(dir: &Path, arguments: &[&str]) -> Result<Vec<u8>> {
    git_with_input(dir, arguments, Stdio::null())
}

fn git_with_input(dir: &Path, arguments: &[&str], input: Stdio) -> Result<Vec<u8>> {
    let mut command = Command::new("git");
    command.args(arguments).current_dir(dir).env("GIT_OPTIONAL_LOCKS", "0").stdin(input);
    let output = command.output().map_err(|error| Error::from(error).context("cannot run git"))?;
    if !output.status.success() {
        return Err(Error::new(String::from_utf8_lossy(&output.stderr).trim()));
    }
    Ok(output.stdout)
}
