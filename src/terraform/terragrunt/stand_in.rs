//! tfhop in the place of Terragrunt's Terraform binary. It hands each call to the tfhop that started Terragrunt, and
//! gives that one's answer back. The two talk through files in a private directory.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::terraform::{Error, Scratch};

/// Names the directory, and so makes tfhop act as the stand-in.
pub const VARIABLE: &str = "TFHOP_STAND_IN";
/// Locked for as long as calls are answered.
const OPEN: &str = "open";
const POLL: Duration = Duration::from_millis(10);

/// One Terraform command as Terragrunt would have run it. It holds secrets.
#[derive(Clone, Serialize, Deserialize)]
pub struct Call {
    pub dir: PathBuf,
    pub arguments: Vec<String>,
    pub env: BTreeMap<String, String>,
    /// Where the stand-in looks for the answer.
    answer: PathBuf,
}

/// The standard output of a command that succeeded, or the standard error of one that failed.
pub(super) type Answer = Result<String, String>;

/// Where calls arrive. Once it is dropped, a stand-in that still waits gives up.
pub struct Mailbox {
    _open: File,
    scratch: Scratch,
}

impl Call {
    pub fn command(&self) -> &str {
        self.arguments.first().map_or("", String::as_str)
    }

    pub(super) fn answer(&self, answer: &Answer) -> Result<(), Error> {
        publish(&self.answer, answer).map_err(Error::at(&self.answer))
    }
}

impl Mailbox {
    pub fn new() -> Result<Self, Error> {
        let scratch = Scratch::new()?;
        let path = scratch.path().join(OPEN);
        let open = File::create(&path).and_then(|file| file.lock().map(|()| file)).map_err(Error::at(&path))?;
        Ok(Self { _open: open, scratch })
    }

    pub fn path(&self) -> &Path {
        self.scratch.path()
    }

    pub fn take(&self) -> Option<Call> {
        let mut paths = fs::read_dir(self.path()).ok()?.flatten().map(|entry| entry.path());
        let path = paths.find(|path| path.extension().is_some_and(|ending| ending == "call"))?;
        let bytes = fs::read(&path).ok()?;
        fs::remove_file(&path).ok()?;
        serde_json::from_slice(&bytes).ok()
    }
}

/// Acts as the stand-in, and gives its exit status. `None` if this process is not one.
pub fn stand_in() -> Option<ExitCode> {
    let dir = PathBuf::from(std::env::var_os(VARIABLE)?);
    Some(match ask(&dir).unwrap_or_else(|error| Err(format!("tfhop did not answer: {error}"))) {
        Ok(text) if io::stdout().write_all(text.as_bytes()).is_ok() => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(text) => {
            let _ = writeln!(io::stderr(), "{text}");
            ExitCode::FAILURE
        }
    })
}

fn ask(dir: &Path) -> io::Result<Answer> {
    let (name, open) = (tempfile::Builder::new().prefix("tfhop").tempfile_in(dir)?, File::open(dir.join(OPEN))?);
    let text = |word: std::ffi::OsString| word.into_string().ok();
    let call = Call {
        dir: dunce::canonicalize(".")?,
        arguments: std::env::args_os().skip(1).filter_map(text).collect(),
        env: std::env::vars_os().filter_map(|(name, value)| text(name).zip(text(value))).collect(),
        answer: name.path().with_extension("answer"),
    };
    publish(&name.path().with_extension("call"), &call)?;
    loop {
        let is_closed = open.try_lock_shared().is_ok();
        match fs::read(&call.answer) {
            Ok(bytes) => return Ok(serde_json::from_slice(&bytes)?),
            Err(error) if is_closed => return Err(error),
            Err(_) => std::thread::sleep(POLL),
        }
    }
}

/// The reader sees the whole file or none of it.
fn publish(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let unfinished = path.with_added_extension("part");
    fs::write(&unfinished, serde_json::to_vec(value)?)?;
    fs::rename(unfinished, path)
}
