//! Versions, providers and modules as people type them.

use std::fmt;
use std::str::FromStr;

use semver::Version;

use super::ModuleSource;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum VersionSpec {
    Exact(Version),
    /// The newest release of a major, or of one of its minors.
    Newest {
        major: u64,
        minor: Option<u64>,
    },
}

/// `NAME`, or `NAME@VERSION`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ProviderSpec {
    pub name: String,
    pub version: Option<VersionSpec>,
}

/// `ADDRESS@VERSION`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModuleSpec {
    /// See [`ModuleSource::package`].
    pub package: String,
    /// Empty where every submodule is meant.
    pub subdirectory: String,
    pub to: VersionSpec,
}

impl VersionSpec {
    /// The first release that it could mean.
    pub fn lowest(&self) -> Version {
        match self {
            Self::Exact(version) => version.clone(),
            Self::Newest { major, minor } => Version::new(*major, minor.unwrap_or(0), 0),
        }
    }

    pub fn covers(&self, version: &Version) -> bool {
        match self {
            Self::Exact(exact) => exact == version,
            Self::Newest { major, minor } => {
                version.pre.is_empty() && version.major == *major && minor.is_none_or(|minor| version.minor == minor)
            }
        }
    }
}

impl FromStr for VersionSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let bare = text.trim().trim_start_matches(['v', 'V']);
        let mut parts: Vec<_> = bare.split('.').collect();
        let written = parts.len();
        while parts.last().is_some_and(|part| matches!(*part, "x" | "X" | "*")) {
            parts.pop();
        }
        let numbers: Option<Vec<u64>> = parts.iter().map(|part| part.parse::<u32>().ok().map(u64::from)).collect();
        match (numbers.as_deref(), written) {
            // Guides and people say "4.0" for the major. `4.0.x` names the minor.
            (Some(&[major]), ..=3) | (Some(&[major, 0]), 2) => Ok(Self::Newest { major, minor: None }),
            (Some(&[major, minor]), ..=3) => Ok(Self::Newest { major, minor: Some(minor) }),
            _ => (bare.parse().ok().filter(|version: &Version| version.major <= u32::MAX.into()).map(Self::Exact))
                .ok_or_else(|| "write a major such as 4, or a whole version such as 4.74.0".to_owned()),
        }
    }
}

impl fmt::Display for VersionSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(version) => version.fmt(f),
            Self::Newest { major, minor: None } => write!(f, "{major}.x"),
            Self::Newest { major, minor: Some(minor) } => write!(f, "{major}.{minor}.x"),
        }
    }
}

impl FromStr for ProviderSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, version) = text.split_once('@').map_or((text, None), |(name, version)| (name, Some(version)));
        let name = name.trim().to_lowercase();
        let name = crate::model::provider_address::short(&name);
        if name.is_empty() {
            return Err("the provider's name is missing".to_owned());
        }
        Ok(Self { name: name.to_owned(), version: version.map(str::parse).transpose()? })
    }
}

impl FromStr for ModuleSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // A git URL may hold an `@` of its own.
        let (address, version) = text
            .trim()
            .rsplit_once('@')
            .filter(|(_, version)| !version.contains(['/', ':']))
            .ok_or("write the module's address, then `@` and the version, as in NAMESPACE/NAME/SYSTEM@6")?;
        let source =
            ModuleSource::parse(address).ok_or("a local module has no releases; name one from a registry or git")?;
        if source.reference.is_some() {
            return Err("leave the `ref` out of the address; the version follows the `@`".to_owned());
        }
        Ok(Self { package: source.package, subdirectory: source.subdirectory, to: version.parse()? })
    }
}

impl fmt::Display for ModuleSpec {
    /// The address, without credentials.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.package, if self.subdirectory.is_empty() { "" } else { "//" }, self.subdirectory)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_versions_as_people_type_them() {
        for (texts, meaning) in [
            (&["4", "v4", "V4", "4.x", "4.*", "4.x.x", "4.0", "v4.0", " 4 "][..], "4.x"),
            (&["4.74", "v4.74.x"], "4.74.x"),
            (&["4.0.x"], "4.0.x"),
            (&["4.0.0", "v4.0.0"], "4.0.0"),
            (&["4.0.0-beta1"], "4.0.0-beta1"),
        ] {
            texts
                .iter()
                .for_each(|text| assert_eq!(text.parse::<VersionSpec>().unwrap().to_string(), meaning, "{text}"));
        }
        for text in ["", "x", "four", "~> 4", "4.x.1", "4.1.2.3", "4.1.2.x", "18446744073709551615.0.0"] {
            assert!(text.parse::<VersionSpec>().is_err(), "{text}");
        }
    }
}
