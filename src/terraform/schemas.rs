//! Where provider schemas come from: files in a directory, or Terraform itself.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::{fs, io};

use rayon::prelude::*;
use semver::Version;

use super::{Options, Terraform};
use crate::base::error::{Error, Result};
use crate::base::interrupt;
use crate::base::progress::Progress;
use crate::model::provider_address::type_of;
use crate::schema::{Schema, SchemaSet, from_file, from_json};

#[derive(Default)]
pub struct SchemaSource {
    /// Holds `<provider>-<version>.json`. What Terraform gives is kept there too.
    pub dir: Option<PathBuf>,
    pub terraform: Option<Terraform>,
    pub progress: Progress,
}

impl SchemaSource {
    /// The schemas in the directory that belong to `majors`, and each of `wanted` that Terraform can install.
    pub fn schema_set(
        &self,
        address: &str,
        majors: RangeInclusive<u64>,
        wanted: &BTreeSet<Version>,
    ) -> Result<SchemaSet> {
        let mut files = self.files(address)?;
        files.retain(|version, _| majors.contains(&version.major));
        let read = |(version, path): (Version, PathBuf)| Ok((version, from_file(&path, type_of(address))?));
        let mut schema_set = files.into_par_iter().map(read).collect::<Result<SchemaSet>>()?;
        for version in wanted {
            if self.terraform.is_some() && !schema_set.contains_key(version) {
                match self.fetch(address, version) {
                    Ok(schema) => drop(schema_set.insert(version.clone(), schema)),
                    Err(error) => {
                        self.progress.note(format!("could not get the schema of {address} {version}; -v says why"));
                        self.progress.detail(error.message);
                    }
                }
                interrupt::check()?;
            }
        }
        Ok(schema_set)
    }

    pub fn schema(&self, address: &str, version: &Version) -> Result<Schema> {
        match self.files(address)?.get(version) {
            Some(path) => from_file(path, type_of(address)),
            None => self.fetch(address, version),
        }
    }

    /// The newest schema of this major in a `.published.json` file.
    pub fn published(&self, address: &str, major: u64) -> Result<Option<Schema>> {
        let is_published = |path: &PathBuf| path.to_string_lossy().ends_with(".published.json");
        let found =
            self.files(address)?.into_iter().rfind(|(version, path)| version.major == major && is_published(path));
        found.map(|(_, path)| from_file(&path, type_of(address))).transpose()
    }

    /// Installs the provider to read its schema, and keeps that in the directory.
    fn fetch(&self, address: &str, version: &Version) -> Result<Schema> {
        let name = format!("{}-{version}.json", type_of(address));
        let terraform = self.terraform.as_ref().ok_or_else(|| {
            Error::new(format!("there is no schema of {address} {version}, and no Terraform to ask for it"))
                .hint(format!("Save the output of `terraform providers schema -json` as {name} in --schemas DIR."))
        })?;
        let _task = self.progress.task(format!("reading the schema of {address} {version}"));
        let json = terraform.provider_schema(&Options::default(), address, version)?;
        let schema = from_json(&json, type_of(address))?;
        if let Some(dir) = &self.dir {
            let keep = || -> io::Result<()> {
                fs::create_dir_all(dir)?;
                let file = tempfile::NamedTempFile::new_in(dir)?;
                fs::write(&file, &json)?;
                Ok(file.persist(dir.join(&name)).map(drop)?)
            };
            keep().map_err(|error| Error::io("write to", dir, error))?;
        }
        Ok(schema)
    }

    fn files(&self, address: &str) -> Result<BTreeMap<Version, PathBuf>> {
        let Some(dir) = self.dir.as_ref().filter(|dir| self.terraform.is_none() || dir.exists()) else {
            return Ok(BTreeMap::new());
        };
        let entries = fs::read_dir(dir).map_err(|error| Error::io("read", dir, error))?;
        let versioned = |entry: fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let rest = name.strip_prefix(type_of(address))?.strip_prefix('-')?.strip_suffix(".json")?;
            Some((Version::parse(rest.trim_end_matches(".published")).ok()?, entry.path()))
        };
        Ok(entries.flatten().filter_map(versioned).collect())
    }
}
