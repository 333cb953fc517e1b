//! Downloads a module's package. Terraform does it, since it knows every way to deliver one and has the credentials.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use semver::Version;

use super::{Error, Options, Scratch, Session, Terraform};

/// A package in a private directory, which is removed with it.
#[derive(Debug)]
pub struct Download {
    pub dir: PathBuf,
    _scratch: Scratch,
}

impl Download {
    /// `version` is for a registry source. `label` names the package in messages, and `cwd` is where version managers
    /// look.
    pub fn of(
        terraform: &Terraform,
        options: &Options,
        cwd: &Path,
        label: &str,
        source: &str,
        version: Option<&Version>,
    ) -> Result<Self, Error> {
        let scratch = Scratch::new()?;
        let mut call = serde_json::json!({ "source": source });
        version.into_iter().for_each(|version| call["version"] = version.to_string().into());
        scratch.write("main.tf.json", serde_json::json!({ "module": { "probe": call } }).to_string())?;
        let session = Session { cwd: cwd.to_owned(), ..Session::new(terraform, options, label, scratch.path()) };
        let output = session.attempt("get", &["-no-color"])?;
        // Terraform goes on to load the module, and writes no `modules.json` if that fails. The package is there by then.
        match String::from_utf8_lossy(&output.stdout).lines().find_map(|line| line.strip_prefix("- probe in ")) {
            Some(dir) => Ok(Self { dir: scratch.path().join(dir), _scratch: scratch }),
            None => Err(match session.failure("get", &output) {
                Error::Failed { command, output } => Error::Failed { command, output: without_credentials(&output) },
                other => other,
            }),
        }
    }
}

/// The message without the user, password and key of any URL in it.
pub fn without_credentials(message: &str) -> String {
    static CREDENTIALS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(://)[^/\s"']*@|([?&](?:sshkey|\w*(?:token|secret|key)\w*)=)[^&\s"']+"#).expect("it is valid")
    });
    CREDENTIALS.replace_all(message, "$1$2").into_owned()
}
