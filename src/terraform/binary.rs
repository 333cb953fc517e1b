//! Finds the `terraform` or `tofu` binary and its version.

use std::fmt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use semver::Version;

use super::{Error, process};
use crate::model::provider_address::{OPENTOFU_REGISTRY, TERRAFORM_REGISTRY};

const VERSION_LIMIT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    Terraform,
    OpenTofu,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Terraform {
    /// The absolute path of the binary.
    pub program: PathBuf,
    pub flavor: Flavor,
    pub version: Version,
    /// Such as `linux_amd64`.
    pub platform: String,
}

impl Terraform {
    /// Finds the binary that the user named, else `terraform`, else `tofu`. It is run in `dir`, because version
    /// managers choose by directory.
    pub fn find(named: Option<&Path>, dir: &Path, timeout: Duration) -> Result<Self, Error> {
        let program = match named {
            Some(named) => which::which(named).map_err(|_| Error::NotFound(named.display().to_string()))?,
            None => which::which("terraform").or_else(|_| which::which("tofu")).map_err(|_| Error::NotOnPath)?,
        };
        let program = std::path::absolute(&program).map_err(Error::at(&program))?;
        let mut command = Command::new(&program);
        command.arg("version").current_dir(dir).env("CHECKPOINT_DISABLE", "1");
        command.env_remove("TF_CLI_ARGS").env_remove("TF_CLI_ARGS_version");
        let output = process::run(command, &format!("{} version", program.display()), timeout.min(VERSION_LIMIT))?;
        let (flavor, version, platform) = identify(&String::from_utf8_lossy(&output.stdout))
            .ok_or_else(|| Error::NotTerraform(program.display().to_string()))?;
        Ok(Self { program, flavor, version, platform })
    }

    /// The name of the command in messages.
    pub fn name(&self) -> &'static str {
        match self.flavor {
            Flavor::Terraform => "terraform",
            Flavor::OpenTofu => "tofu",
        }
    }

    /// Whether it reads variables in `init` and the other commands that make no plan.
    pub fn evaluates_early(&self) -> bool {
        (self.version.major, self.version.minor) >= (1, if self.flavor == Flavor::OpenTofu { 8 } else { 15 })
    }

    /// The host of a provider whose source names none.
    pub fn registry(&self) -> &'static str {
        match self.flavor {
            Flavor::Terraform => TERRAFORM_REGISTRY,
            Flavor::OpenTofu => OPENTOFU_REGISTRY,
        }
    }
}

impl fmt::Display for Terraform {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:?} {}", self.flavor, self.version)
    }
}

fn identify(output: &str) -> Option<(Flavor, Version, String)> {
    let (flavor, version) = output.lines().find_map(|line| match line.trim().split_once(" v")? {
        ("Terraform", version) => Some((Flavor::Terraform, version)),
        ("OpenTofu", version) => Some((Flavor::OpenTofu, version)),
        _ => None,
    })?;
    let platform = output.lines().find_map(|line| line.trim().strip_prefix("on ")).unwrap_or_default();
    Some((flavor, Version::parse(version).ok()?, platform.to_owned()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_the_two_apart() {
        let tofu = (Flavor::OpenTofu, Version::new(1, 11, 5), "linux_amd64".to_owned());
        assert_eq!(identify("OpenTofu v1.11.5\r\non linux_amd64\r\n"), Some(tofu));
        assert_eq!(identify("installing...\nTerraform v0.13.7\n").unwrap().1, Version::new(0, 13, 7));
        assert_eq!(identify("git version 2.39.5"), None);
    }
}
