//! The one error that commands return, and the exit statuses.

use std::fmt::{self, Display};
use std::path::Path;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Ordered by severity, so that the worst of several is their maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Done = 0,
    /// The command failed or was misused, and nothing was written.
    Error = 1,
    NeedsPerson = 2,
    Destructive = 3,
}

/// A cause and, where there is one, the next step. Any standard error converts into it with `?`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub message: String,
    pub hint: Option<String>,
}

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), hint: None }
    }

    /// A failed file operation. `action` is a verb such as "read" or "write".
    pub fn io(action: &str, path: &Path, cause: impl Display) -> Self {
        Self::new(format!("cannot {action} {}: {cause}", path.display()))
    }

    pub fn at(file: impl Display, line: usize, message: impl Display) -> Self {
        Self::new(format!("{file}:{line}: {message}"))
    }

    /// What the user can do next.
    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    /// Says in front of the message what was being done.
    pub fn context(self, context: impl Display) -> Self {
        Self { message: format!("{context}: {}", self.message), ..self }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.hint {
            Some(hint) => write!(f, "{}\n{hint}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        let mut message = error.to_string();
        for cause in std::iter::successors(error.source(), |cause| cause.source()).map(ToString::to_string) {
            if !message.contains(&cause) {
                message = format!("{message}: {cause}");
            }
        }
        Self::new(message)
    }
}
