//! Runs Terragrunt with tfhop in the place of its Terraform binary. Terragrunt evaluates a unit and prepares its
//! directory, and every command that it would have run comes back as a [`Call`].

mod rendered;
mod stand_in;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;

use self::stand_in::Mailbox;
use super::process::{self, Event, Running};
use super::{Error, Options, Scratch, json};
use crate::secrets::Secrets;

pub use rendered::{DependencyBlock, MockMerge, Rendered};
pub use stand_in::{Call, stand_in};

/// Each of Terragrunt's settings has a variable with one of these prefixes, depending on its version.
const PREFIXES: [&str; 2] = ["TG_", "TERRAGRUNT_"];

/// The user's settings that would have Terragrunt write outside the copy, run other units, or go round the stand-in.
const DROPPED: &[&str] = &[
    "ALL",
    "BACKEND_BOOTSTRAP",
    "DEBUG",
    "DEPENDENCY_FETCH_OUTPUT_FROM_STATE",
    "DISABLE_LOG_FORMATTING",
    "DOWNLOAD",
    "DOWNLOAD_DIR",
    "EXPERIMENTAL_ENGINE",
    "FETCH_DEPENDENCY_OUTPUT_FROM_STATE",
    "FILTER",
    "FILTER_AFFECTED",
    "GRAPH",
    "INPUTS_DEBUG",
    "JSON_LOG",
    "JSON_OUT_DIR",
    "LOG_CUSTOM_FORMAT",
    "LOG_DISABLE",
    "NO_AUTO_INIT",
    "OUT_DIR",
    "PROVIDER_CACHE",
    "REPORT_FILE",
    "REPORT_SCHEMA_FILE",
    "STRICT_CONTROL",
    "STRICT_MODE",
    "TF_JSON_LOG",
    "WORKING_DIR",
];

/// Older versions create a missing state bucket unless `DISABLE_BUCKET_UPDATE` is set.
const SET: &[(&str, &str)] = &[
    ("BACKEND_REQUIRE_BOOTSTRAP", "true"),
    ("DISABLE_BUCKET_UPDATE", "true"),
    ("FAIL_ON_STATE_BUCKET_CREATION", "true"),
    ("LOG_FORMAT", "bare"),
    ("LOG_LEVEL", "error"),
    ("NON_INTERACTIVE", "true"),
    ("NO_AUTO_PROVIDER_CACHE_DIR", "true"),
    ("NO_AUTO_RETRY", "true"),
    ("NO_COLOR", "true"),
    ("NO_DEPENDENCY_FETCH_OUTPUT_FROM_STATE", "true"),
    ("NO_ENGINE", "true"),
    ("NO_TIPS", "true"),
];

const HELP_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug)]
pub struct Terragrunt {
    program: PathBuf,
    /// Whether it has `render` and the short flags. Older versions have `render-json` and `--terragrunt-FLAG`.
    has_render: bool,
}

/// Where and how Terragrunt is started.
pub struct Place<'a> {
    /// The directory to work on, which must be private.
    pub dir: &'a Path,
    /// The working directory of the process, where version managers and wrappers look.
    pub cwd: &'a Path,
    pub options: &'a Options,
}

/// A Terragrunt that is running. While a call is unanswered, its directory and what its hooks have set up stay as they
/// are. When dropped, it is let run to its end, so that the hooks which clean up after others run too.
pub struct Launch {
    running: Running,
    mailbox: Mailbox,
    /// The variables that are set only for Terragrunt.
    own_env: Vec<String>,
    timeout: Duration,
    unanswered: Option<Call>,
    has_ended: bool,
}

impl Terragrunt {
    /// Some builds print no version, so the help tells which commands there are.
    pub fn find(dir: &Path) -> Result<Self, Error> {
        let program = which::which("terragrunt").map_err(|_| Error::NoTerragrunt)?;
        let program = std::path::absolute(&program).map_err(Error::at(&program))?;
        let mut command = Command::new(&program);
        command.arg("--help").current_dir(dir);
        let output = process::run(command, "terragrunt --help", HELP_LIMIT)?;
        if !output.success {
            return Err(Error::Failed { command: "terragrunt --help".to_owned(), output: output.stderr });
        }
        let help = String::from_utf8_lossy(&output.stdout);
        let has_render = help.lines().any(|line| line.split_whitespace().next() == Some("render"));
        Ok(Self { program, has_render })
    }

    /// The variables of the environment that may hold a setting.
    pub fn variables(setting: &str) -> impl Iterator<Item = String> {
        PREFIXES.iter().map(move |prefix| format!("{prefix}{setting}"))
    }

    /// How a user has it run a Terraform command. Newer versions pass only the common ones on by themselves.
    pub fn command_line(&self, arguments: &str) -> String {
        let is_common = ["apply", "force-unlock", "init", "plan", "state", "validate"]
            .iter()
            .any(|name| arguments.starts_with(name));
        format!("terragrunt {}{arguments}", if is_common || !self.has_render { "" } else { "run -- " })
    }

    /// The value of one of Terragrunt's settings in the environment. `names` are its present and earlier ones.
    pub fn setting(options: &Options, names: &[&str]) -> Option<String> {
        names.iter().flat_map(|name| Self::variables(name)).find_map(|name| options.env_var(&name))
    }

    /// Evaluates a unit's configuration. `serve` answers the calls for its dependencies' outputs.
    pub fn render(&self, place: &Place, serve: impl FnMut(&Call) -> Result<String, Error>) -> Result<Rendered, Error> {
        let scratch = Scratch::new()?;
        // `run_cmd` writes to the standard output too.
        let file = scratch.path().join("rendered.json");
        let words: &[&str] = match self.has_render {
            true => &["render", "--json", "--write", "--out"],
            false => &["render-json", "--terragrunt-json-disable-dependent-modules", "--terragrunt-json-out"],
        };
        self.start(place, &Vec::from_iter(words.iter().map(OsStr::new).chain([file.as_os_str()])))?.finish(serve)?;
        json::parse(&json::read(&file)?, "the output of `terragrunt render`")
    }

    pub fn generate_stack(
        &self,
        place: &Place,
        serve: impl FnMut(&Call) -> Result<String, Error>,
    ) -> Result<(), Error> {
        if !self.has_render {
            return Err(Error::unusable("This Terragrunt", "is too old for stacks. Put a newer one on PATH"));
        }
        self.start(place, &["stack", "generate"])?.finish(serve)
    }

    pub fn start(&self, place: &Place, arguments: &[impl AsRef<OsStr>]) -> Result<Launch, Error> {
        let mailbox = Mailbox::new()?;
        let stand_in = std::env::current_exe().map_err(Error::at(Path::new("tfhop")))?;
        let paths = ["TF_PATH", "TFPATH"].map(|name| (name, stand_in.as_os_str()));
        let set = SET.iter().map(|&(name, value)| (name, OsStr::new(value))).chain(paths);
        let mut env: BTreeMap<_, _> =
            set.flat_map(|(name, value)| Self::variables(name).map(move |name| (name, value))).collect();
        env.insert(stand_in::VARIABLE.to_owned(), mailbox.path().as_os_str());

        let mut command = place.options.command(&self.program);
        let flag = if self.has_render { "--working-dir" } else { "--terragrunt-working-dir" };
        command.args(arguments).arg(flag).arg(place.dir).current_dir(place.cwd).envs(&env);
        for name in DROPPED.iter().flat_map(|name| Self::variables(name)).chain(["TF_DATA_DIR".to_owned()]) {
            command.env_remove(name);
        }
        let name = format!("terragrunt {}", arguments[0].as_ref().display());
        Ok(Launch {
            running: Running::start(command, &name)?,
            own_env: env.into_keys().collect(),
            mailbox,
            timeout: place.options.timeout,
            unanswered: None,
            has_ended: false,
        })
    }
}

impl Launch {
    /// Waits for the next call. `None` if Terragrunt has ended well. The error may hold secrets.
    pub fn next_call(&mut self) -> Result<Option<Call>, Error> {
        let event = self.running.wait_for(self.timeout, || self.mailbox.take());
        self.has_ended = !matches!(event, Ok(Event::Found(_)));
        match event? {
            Event::Found(mut call) => {
                call.env.retain(|name, _| !self.own_env.contains(name));
                self.unanswered = Some(call.clone());
                Ok(Some(call))
            }
            Event::Ended(output) if output.success => Ok(None),
            Event::Ended(output) => {
                Err(Error::Failed { command: self.running.name().to_owned(), output: reason(&output.stderr) })
            }
        }
    }

    fn finish(mut self, mut serve: impl FnMut(&Call) -> Result<String, Error>) -> Result<(), Error> {
        while let Some(call) = self.next_call()? {
            self.answer(serve(&call)?)?;
        }
        Ok(())
    }

    /// Lets the last call succeed with this standard output.
    pub fn answer(&mut self, output: String) -> Result<(), Error> {
        self.unanswered.take().map_or(Ok(()), |call| call.answer(&Ok(output)))
    }
}

impl Drop for Launch {
    fn drop(&mut self) {
        while !self.has_ended {
            // Failure would set off the error hooks, so only a call that needs a real answer fails.
            let answered = self.unanswered.take().map(|call| match call.command() {
                "output" => call.answer(&Err("tfhop has stopped".to_owned())),
                _ => call.answer(&Ok(String::new())),
            });
            if answered.is_some_and(|result| result.is_err()) {
                return self.running.kill();
            }
            // The hooks that follow find no plan file and may fail, which says nothing about the code.
            let _ = self.next_call();
        }
    }
}

/// Terragrunt's error without the log's prefixes, and without the source lines and values that it quotes.
fn reason(stderr: &str) -> String {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"^(ERRO\[\d+\]|[\d:.]+ ERROR)",
            r"^(\d+:( |$)|on \S.* line \d+|with$|[.,]?$|(with )?[\w-]+[.\[]\S* (as|set to) |Unable to determine)",
        ]
        .map(|pattern| Regex::new(pattern).expect("the pattern is valid"))
    });
    let [prefix, quoted] = &*PATTERNS;
    let lines = stderr.lines().map(|line| line[prefix.find(line).map_or(0, |found| found.end())..].trim());
    let text = without_arguments(&Vec::from_iter(lines).join("\n"));
    let kept = Vec::from_iter(text.lines().filter(|line| !quoted.is_match(line)));
    if kept.is_empty() { "It gave no reason.".to_owned() } else { kept.join("\n") }
}

/// Leaves only the program of each command line, and masks the login and the parameters of each address. They may hold
/// secrets that nothing has named yet. Terragrunt wraps some messages at any space.
fn without_arguments(text: &str) -> String {
    static PATTERNS: LazyLock<[(Regex, String); 4]> = LazyLock::new(|| {
        [
            (r"(\(command: [^\s)]+)\s(?s:.*?)(\) exited with|\z)", "$1 …$2".to_owned()),
            (r#"(Failed\s+to\s+execute\s+"[^\s"]+)\s(?s:.*?)("\s+in\s+(?:[./]|\w:)|\z)"#, "$1 …$2".to_owned()),
            (r"(\b(?:https?|s3|gcs)://)[^\s/]+@", format!("${{1}}{}@", Secrets::MASK)),
            (
                r#"(?i)([?&][\w-]*(?:key|secret|token|sig|password)[\w-]*=)[^\s&'"]+"#,
                format!("${{1}}{}", Secrets::MASK),
            ),
        ]
        .map(|(pattern, kept)| (Regex::new(pattern).expect("the pattern is valid"), kept))
    });
    PATTERNS.iter().fold(text.to_owned(), |text, (pattern, kept)| pattern.replace_all(&text, kept).into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_loses_the_arguments_of_commands_and_the_logins_of_addresses() {
        for (stderr, expected) in [
            ("Hook \"a\" (command: sh -c f() {\nheron\n}) exited with 1", "Hook \"a\" (command: sh …) exited with 1"),
            ("Hook \"a\" (command: false) exited with 1", "Hook \"a\" (command: false) exited with 1"),
            ("Failed to\nexecute \"cat \"a\" in\nheron\" in ./a\nwhy", "Failed to\nexecute \"cat …\" in ./a\nwhy"),
            ("url git::https://heron@host/a?ref=v1", "url git::https://(sensitive)@host/a?ref=v1"),
            ("'ssh://git@host/a?sshkey=heron&ref=v1'", "'ssh://git@host/a?sshkey=(sensitive)&ref=v1'"),
        ] {
            assert_eq!(reason(stderr), expected);
        }
    }

    #[test]
    fn an_error_keeps_its_cause_and_loses_what_it_quotes() {
        for prefix in ["ERRO[0000] ", "17:34:26.812 ERROR  "] {
            let lines = [
                "Error: Invalid operand",
                "  on ./terragrunt.hcl line 13:",
                "  13: inputs = { a = \"heron\", b = local.key + 1 }",
                "with ",
                "local.key as \"heron\"",
                ".",
                "./terragrunt.hcl:13,85-92: A number is required.",
            ];
            let stderr = lines.map(|line| format!("{prefix}{line}\n\n")).concat();
            assert_eq!(reason(&stderr), format!("{}\n{}", lines[0], lines[6]));
        }
    }
}
