//! The commands that leave a report or a journal, under the names that those files hold.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Command {
    Upgrade,
    Verify,
    Moves,
    Clean,
    Undo,
    Doctor,
    #[serde(rename = "state backup")]
    StateBackup,
    #[serde(rename = "state apply")]
    StateApply,
    #[serde(rename = "state restore")]
    StateRestore,
    /// A file from a later release may name a command that this one lacks.
    #[serde(untagged)]
    Unknown(String),
}

impl Default for Command {
    fn default() -> Self {
        Self::Unknown(String::new())
    }
}

/// As it is typed after `tfhop`.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_stored_and_shown_as_it_is_typed() {
        for (command, typed) in [
            (Command::Upgrade, "upgrade"),
            (Command::StateApply, "state apply"),
            (Command::Unknown("new".into()), "new"),
        ] {
            assert_eq!(command.to_string(), typed);
            assert_eq!(serde_json::from_value::<Command>(typed.into()).unwrap(), command);
        }
    }
}
