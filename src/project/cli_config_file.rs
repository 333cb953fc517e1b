//! Where Terraform and OpenTofu look for the user's CLI configuration, and its syntax.

use std::path::PathBuf;
use std::sync::LazyLock;

use regex::Regex;

use crate::hcl::{Document, ParseError};

/// Looks up an environment variable that holds a path. An empty one counts as unset.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<PathBuf>;

/// The directory that holds the CLI configuration by default.
pub fn home(env: Environment) -> Option<PathBuf> {
    env(if cfg!(windows) { "APPDATA" } else { "HOME" })
}

/// The file that the environment names. It replaces the default files, even if it does not exist.
pub fn named(env: Environment) -> Option<PathBuf> {
    env("TF_CLI_CONFIG_FILE").or_else(|| env("TERRAFORM_CONFIG"))
}

/// The named file, or else the first default file of `programs` (`terraform` or `tofu`) that exists.
pub fn find(env: Environment, programs: &[&str]) -> Option<PathBuf> {
    let name = |program| if cfg!(windows) { format!("{program}.rc") } else { format!(".{program}rc") };
    let at_home = programs.iter().filter_map(|program| Some(home(env)?.join(name(program))));
    let xdg = env("XDG_CONFIG_HOME").filter(|_| programs.contains(&"tofu")).map(|dir| dir.join("opentofu/tofurc"));
    named(env).or_else(|| at_home.chain(xdg).find(|file| file.is_file()))
}

/// The file is in the first version of HCL, where a block may have quoted keys, as in `dev_overrides { "a/b" = "c" }`.
/// Such a block is read as an object.
pub fn parse(text: &str) -> Result<Document, ParseError> {
    static QUOTED_KEY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\b(\w+)[ \t]*(\{(?:\s|(?:#|//).*|/\*(?s:.*?)\*/)*"[^"\n]*"\s*=)"#).expect("it is valid")
    });
    Document::parse(QUOTED_KEY.replace_all(text, "$1 = $2").as_bytes())
}

#[cfg(test)]
#[cfg(unix)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn finds_the_file_that_the_binary_reads() {
        let temp = tempfile::tempdir().unwrap();
        let dir = temp.path();
        let found = |variable: &str, programs: &[&str]| {
            let env = |name: &str| match name {
                "HOME" | "XDG_CONFIG_HOME" => Some(dir.to_owned()),
                _ => (name == variable).then(|| dir.join("missing")),
            };
            find(&env, programs)
        };
        fs::create_dir(dir.join("opentofu")).unwrap();
        fs::write(dir.join("opentofu/tofurc"), "").unwrap();
        assert_eq!(found("", &["terraform"]), None);
        assert_eq!(found("", &["tofu", "terraform"]), Some(dir.join("opentofu/tofurc")));
        for name in [".terraformrc", ".tofurc"] {
            fs::write(dir.join(name), "").unwrap();
            assert_eq!(found("", &["terraform"]), Some(dir.join(".terraformrc")));
            assert_eq!(found("", &["tofu", "terraform"]), Some(dir.join(name)));
        }
        for variable in ["TF_CLI_CONFIG_FILE", "TERRAFORM_CONFIG"] {
            assert_eq!(found(variable, &["terraform"]), Some(dir.join("missing")));
        }
    }
}
