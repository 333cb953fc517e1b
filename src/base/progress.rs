//! What is going on, on stderr: spinners on a terminal, plain lines elsewhere.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verbosity {
    #[default]
    Quiet,
    Normal,
    Verbose,
}

/// Tells the user what is going on. It is cheap to clone and safe to share between threads. The default says nothing.
#[derive(Clone, Debug, Default)]
pub struct Progress {
    verbosity: Verbosity,
    spinners: Option<MultiProgress>,
}

/// Something that is running. Its spinner goes when it is dropped.
#[must_use]
pub struct Task(Option<ProgressBar>);

impl Progress {
    pub fn new(verbosity: Verbosity) -> Self {
        let animated = verbosity > Verbosity::Quiet
            && std::io::stderr().is_terminal()
            && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
        Self { verbosity, spinners: animated.then(MultiProgress::new) }
    }

    pub fn is_verbose(&self) -> bool {
        self.verbosity == Verbosity::Verbose
    }

    /// Announces something slow, such as `envs/prod: terraform plan (baseline)`.
    pub fn task(&self, label: impl Display) -> Task {
        let Some(spinners) = &self.spinners else {
            self.note(label);
            return Task(None);
        };
        let style = ProgressStyle::with_template("{spinner} {wide_msg} {elapsed}");
        let spinner = ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()));
        let spinner = spinners.add(spinner.with_message(crate::base::text::printable(&label.to_string()).into_owned()));
        spinner.enable_steady_tick(Duration::from_millis(120));
        Task(Some(spinner))
    }

    /// Shown unless `-q` is given.
    pub fn note(&self, message: impl Display) {
        if self.verbosity >= Verbosity::Normal {
            self.line(message);
        }
    }

    /// Shown with `-v`.
    pub fn detail(&self, message: impl Display) {
        if self.is_verbose() {
            self.line(message);
        }
    }

    fn line(&self, message: impl Display) {
        // A closed stderr is no reason to stop.
        let write = || _ = writeln!(std::io::stderr(), "{}", crate::base::text::printable(&message.to_string()));
        match &self.spinners {
            Some(spinners) => spinners.suspend(write),
            None => write(),
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        if let Some(spinner) = &self.0 {
            spinner.finish_and_clear();
        }
    }
}
